//! Checks in a storm that a world which is saved and loaded goes on as if it had not been, and that replays give back
//! every tick.

use std::{collections::BTreeMap, time::Duration};

use super::Problem;
use crate::{
    input::Input, math::Random, playback::Replay, rules::Rules, server::Server,
    stored::error::FileError,
};

/// About how often the second run is saved and loaded.
const RELOADS_PER_SECOND: f32 = 2.0;
const SEEKS: usize = 24;

/// The server's hash at each tick.
pub(super) type Hashes = BTreeMap<u64, u64>;

/// What a session does after each of the server's ticks.
pub(super) struct Keeper {
    pub(super) hashes: Hashes,
    /// Only the run that reloads has one.
    random: Option<Random>,
    reloads: u64,
    failure: Option<FileError>,
}

impl Keeper {
    pub(super) fn new(random: Option<Random>) -> Self {
        Self { hashes: Hashes::new(), random, reloads: 0, failure: None }
    }

    /// Holds the run against one that was never saved, and gives how often it was reloaded.
    pub(super) fn judge(self, unbroken: &Hashes) -> Result<u64, Problem> {
        let differing = unbroken.iter().find(|&(tick, hash)| self.hashes.get(tick) != Some(hash));
        match (self.failure, differing) {
            (Some(error), _) => Err(Problem::File(error)),
            (_, Some((&tick, _))) => Err(Problem::LoadDiffers { tick }),
            _ if self.reloads == 0 => Err(Problem::NeverSaved),
            _ => Ok(self.reloads),
        }
    }

    pub(super) fn after_tick<I: Input>(&mut self, server: &mut Server<I>) {
        self.hashes.insert(server.world().tick(), server.world().state_hash());
        let chance = RELOADS_PER_SECOND / server.rules().timing.frames_per_second();
        if self.random.as_mut().is_some_and(|random| random.chance(chance)) {
            match server.reload() {
                Ok(has_reloaded) => self.reloads += u64::from(has_reloaded),
                Err(error) => self.failure = Some(error),
            }
        }
    }
}

/// Plays a replay from end to end, and then from many seeks. Gives how many ticks it compared.
pub(super) fn check_replay<I: Input>(
    rules: &Rules<I>,
    file: Vec<u8>,
    hashes: &Hashes,
    random: &mut Random,
) -> Result<u64, Problem> {
    let mut replay = Replay::open(rules.clone(), file).map_err(Problem::File)?;
    let mut compared = 0;
    let mut compare = |replay: &mut Replay<I>, tick: u64| {
        compared += 1;
        let is_same =
            replay.view().tick() == tick && hashes.get(&tick) == Some(&replay.state_hash());
        if is_same { Ok(()) } else { Err(Problem::ReplayDiffers { tick }) }
    };
    for &tick in hashes.keys() {
        let time: Duration = replay.time_of(tick).saturating_sub(replay.position());
        replay.advance(time).map_err(Problem::File)?;
        compare(&mut replay, tick)?;
    }
    for _ in 0..SEEKS {
        let &tick = hashes
            .keys()
            .nth(random.below(hashes.len() as u32) as usize)
            .ok_or(Problem::NobodyPlayed)?;
        replay.seek(replay.time_of(tick)).map_err(Problem::File)?;
        compare(&mut replay, tick)?;
    }
    Ok(compared)
}
