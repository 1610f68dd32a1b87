//! What the fuzz targets run.

mod boats;
mod duel;
mod files;
mod saboteur;
mod sampler;
mod values;

pub use files::{check_replay, check_save};
use saboteur::Saboteur;
pub use sampler::feed_frames;
pub use values::{check_patch, check_values};

/// Whose datagrams a script damages, drops, repeats and replaces.
pub enum Victim {
    Server,
    Client,
}

/// The script's first byte picks the game.
pub fn play(victim: Victim, script: &[u8]) {
    let Some((&game, script)) = script.split_first() else { return };
    let saboteurs = match victim {
        Victim::Server => [Saboteur(script), Saboteur::default()],
        Victim::Client => [Saboteur::default(), Saboteur(script)],
    };
    if game % 4 == 0 { boats::play(saboteurs) } else { sampler::play(saboteurs) }
}
