//! One scripted game, which must end in the same state on every platform. `.ci/targets` runs it on three.
//!
//! If it fails after a change to a step or the terrain, raise the rules' version and take the new hash. A change to
//! the encoding of an element, or to when inputs reach the server, needs only the new hash.

use std::time::Duration;

use boatgame_rules::{Autopilot, Land, Setup, rules};
use wakeline::{
    Client, Point, Server, ServerConfig,
    sim::{Link, Session},
};

const HASH: u64 = 0x4f28_1667_9faa_f9be;

fn main() {
    let rules = rules(Setup { bots: 3, start: Point::new(-1e6, 1e6), ..Setup::default() });
    let server = Server::new(rules.clone(), ServerConfig::default().with_seed(5)).unwrap();
    let link = Link::new(Duration::from_millis(150)).with_loss(0.05);
    let (mut session, mut pilots) =
        (Session::new(server, link), Vec::from_iter((0..6).map(Autopilot::new)));
    for _ in &pilots {
        session.join(Client::new(rules.clone(), "").unwrap());
    }
    session.run(Duration::from_secs(45), |index, client| pilots[index].play_predicted(client));

    let world = session.server().world();
    let (hash, chunks) = (world.state_hash(), world.ground::<Land>().cells().len());
    println!("{hash:#018x}, with {} actors and {chunks} edited chunks", world.len());
    assert!(chunks > 0 && session.audit().mismatches == 0);
    assert_eq!(hash, HASH);
}
