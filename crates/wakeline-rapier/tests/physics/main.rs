//! Characters, shots and bodies, alone and on the simulated network.

mod balls;
mod bodies;
mod characters;
mod refusals;

use std::time::Duration;

use wakeline::{
    Client, Input, Rules, Server, ServerConfig,
    sim::{Link, Session},
};
use wakeline_rapier::Solid;

/// Its top is at a height of zero.
fn floor() -> Solid {
    Solid::cuboid([0.0, 0.0, -1.0], [60.0, 60.0, 1.0])
}

/// Players who have joined over a link with a 150 ms round trip, 30 ms of jitter and this much loss.
fn start<I: Input>(rules: Rules<I>, players: usize, loss: f32) -> Session<I> {
    let link = Link::new(Duration::from_millis(150))
        .with_jitter(Duration::from_millis(30))
        .with_loss(loss);
    let mut session =
        Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), link);
    for _ in 0..players {
        session.join(Client::new(rules.clone(), "").unwrap());
    }
    session.run(Duration::from_secs(2), |_, _| I::default());
    session
}
