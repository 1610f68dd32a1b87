//! The realm's servers as real processes on loopback, and its ledger by itself.

mod fleet;
mod kills;
mod ledger;

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use realm::{game::rules, traveller::Traveller};
use wakeline::Stick;
use wakeline_net::{Error, Game, Invite, JoinConfig, PlayerSecret};

fn program() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_realm"))
}

fn traveller(lobby: &Invite) -> Traveller<impl FnMut() -> Result<Game<Stick>, Error> + use<>> {
    let config = JoinConfig::default().with_secret(PlayerSecret::generate().unwrap());
    let lobby = lobby.clone();
    Traveller::new(move || Game::join(rules(), &lobby, config.clone()), Duration::from_secs(1))
}

/// The limit only ends a test that has failed.
#[track_caller]
fn eventually(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
