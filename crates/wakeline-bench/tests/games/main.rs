//! Games that are unlike Boat Game, on the public API alone. Run with `--nocapture` to see their bytes.

mod arena;
mod coop;

use std::time::Duration;

use wakeline::{
    Client, Input, Rules, Server, ServerConfig,
    sim::{Link, Session},
};

/// Players who have joined over a link with a 150 ms round trip, 30 ms of jitter and this much loss.
fn start<I: Input>(rules: Rules<I>, players: usize, loss: f32) -> Session<I> {
    let link = Link::new(Duration::from_millis(150))
        .with_jitter(Duration::from_millis(30))
        .with_loss(loss);
    let mut session =
        Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), link);
    for player in 0..players {
        session.join(Client::new(rules.clone(), &format!("Player {player}")).unwrap());
    }
    session.run(Duration::from_secs(2), |_, _| I::default());
    session
}

/// Plays, checks that every client stayed exact, and gives the first one's payload down in a second.
fn play<I: Input>(
    session: &mut Session<I>,
    seconds: u64,
    input: impl FnMut(usize, &mut Client<I>) -> I,
) -> u64 {
    let before = session.client(0).stats().bytes_down;
    session.run(Duration::from_secs(seconds), input);
    assert_eq!(session.audit().first_mismatch, None);
    assert!(session.clients().all(|client| client.is_playing() && client.stats().desyncs == 0));
    (session.client(0).stats().bytes_down - before) / seconds
}
