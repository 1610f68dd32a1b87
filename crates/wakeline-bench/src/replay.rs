//! Plays a workload's replay, and times its seeks.

use std::time::{Duration, Instant};

use wakeline::{
    FileError, Input, Replay, Rules,
    input::{Aim, CoarseAim},
};

use crate::{Boat, Shooter, Walker, convoy, rules};

const SEEKS: u32 = 32;
/// Wider than the world of any workload.
const MOST_CELLS: u32 = 512;
/// The rules of a replay are named within this much of its start.
const HEAD_BYTES: usize = 1024;

/// The replay of a run.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Recorded {
    /// The server's at the end.
    pub world_hash: String,
    /// How many it has.
    pub ticks: u64,
    /// Its size.
    pub replay_bytes_per_player_minute: f64,
    /// Its bytes.
    #[serde(skip)]
    pub file: Vec<u8>,
}

/// What playing a replay to its end gave.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Played {
    /// The replay's at the end.
    pub world_hash: String,
    /// How many were played.
    pub ticks: u64,
    /// How many keyframes differed from what the steps made, and seeks from what was played.
    pub mismatches: u64,
    /// Whether the file ends in the middle of a record.
    pub cut_short: bool,
    /// The slowest of 32 seeks across it.
    pub seek_ms: f64,
}

/// Plays the replay of any workload. It finds the rules by trying each.
pub fn play_replay(file: &[u8]) -> Result<Played, FileError> {
    let in_cells = |cells| {
        play(rules::<Boat>(cells), file)
            .or_else(|| play(rules::<Walker>(cells), file))
            .or_else(|| play(rules::<Shooter<CoarseAim<10>>>(cells), file))
            .or_else(|| play(rules::<Shooter<Aim>>(cells), file))
            .or_else(|| play(convoy::rules(cells), file))
    };
    let played = (1..=MOST_CELLS).find_map(in_cells);
    #[cfg(feature = "physics")]
    let played = played
        .or_else(|| play(::arena::rules(0), file))
        .or_else(|| play(crate::football::rules(), file));
    played.unwrap_or(Err(FileError::OtherRules("no workload of this build has them".into())))
}

/// It gives nothing if these are not the replay's rules.
fn play<I: Input>(rules: Rules<I>, file: &[u8]) -> Option<Result<Played, FileError>> {
    match Replay::open(rules.clone(), file[..file.len().min(HEAD_BYTES)].into()) {
        Err(FileError::OtherRules(_) | FileError::BadRules(_)) => None,
        _ => Some(Replay::open(rules, file.into()).and_then(play_through)),
    }
}

fn play_through<I: Input>(mut replay: Replay<I>) -> Result<Played, FileError> {
    let (first, mut mismatches, mut marks) = (replay.view().tick(), 0, Vec::new());
    for mark in 1..=SEEKS {
        let position = replay.duration() * mark / SEEKS;
        while replay.position() < position {
            replay.advance((position - replay.position()).min(Duration::from_secs(1)))?;
            mismatches += u64::from(replay.poll_mismatch().is_some());
        }
        marks.push((position, replay.state_hash()));
    }
    let (last, world_hash) = (replay.view().tick(), format!("{:016x}", replay.state_hash()));
    let mut slowest = Duration::ZERO;
    for (position, hash) in marks.into_iter().rev() {
        let start = Instant::now();
        replay.seek(position)?;
        slowest = slowest.max(start.elapsed());
        mismatches += u64::from(replay.state_hash() != hash);
    }
    let (cut_short, seek_ms) = (replay.is_cut_short(), slowest.as_secs_f64() * 1000.0);
    Ok(Played { world_hash, ticks: last - first + 1, mismatches, cut_short, seek_ms })
}
