//! What the records of a replay hold.

use std::time::Duration;

use crate::{
    ids::{NetId, PlayerId},
    input::Input,
    replication::fingerprint::Fingerprint,
    rules::rulebook::Rulebook,
    simulation::save::{
        catalog::Catalog,
        file::{SavedWorld, keys_of},
        upgrade::check_game,
    },
    stored::{
        bytes::{Blob, Keys, plain},
        error::{FileError, damaged},
        tape::Recording,
    },
    wire::{self, Wire},
    world::World,
};

plain! {
    struct RecordedRules {
        game: String,
        version: u64,
        fingerprint: Blob,
    }
}

plain! {
    /// One tick, in the order in which its parts are played. Step runs after the inputs.
    struct RecordedTick {
        steered: Keys,
        inputs: Vec<Blob>,
        /// Each is a chunk's cell, and an edit to it.
        edits: Vec<(u64, Blob)>,
        destroyed: Keys,
        spawned: Keys,
        changes: Vec<Changes>,
        /// Each is a player, and their `Participant` unless they have left.
        players: Vec<(u64, Option<Blob>)>,
        messages: Vec<RecordedMessage>,
    }
}

plain! {
    /// New values of one entry of the shared catalog.
    struct Changes {
        entry: u64,
        keys: Keys,
        values: Vec<Option<Blob>>,
    }
}

plain! {
    /// An effect or a message.
    struct RecordedMessage {
        message_type: u64,
        /// The players that it was for, unless it was for all.
        recipients: Option<Keys>,
        bytes: Blob,
    }
}

/// All that a replay knows of a player.
#[derive(Wire, Clone, PartialEq)]
pub(crate) struct Participant {
    pub(crate) id: PlayerId,
    #[wire(max_len = 256)]
    pub(crate) name: String,
    #[wire(max_len = 64)]
    pub(crate) seats: Vec<Option<NetId>>,
}

/// Where a world stands, beside its actors.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Clock {
    pub(crate) tick: u64,
    pub(crate) seed: u64,
    pub(crate) resets: u32,
}

impl RecordedRules {
    pub(crate) fn check<I>(&self, rules: &Rulebook<I>) -> Result<(), FileError> {
        check_game(&rules.saving, &self.game)?;
        let (theirs, ours) = (self.version, rules.saving.version);
        let fingerprint: Fingerprint = wire::from_bytes(&self.fingerprint).map_err(damaged)?;
        match rules.build.first_difference(&fingerprint) {
            _ if theirs != u64::from(ours) => Err(FileError::OtherRules(format!(
                "their version is {theirs}, and this build's is {ours}"
            ))),
            Some(what) => Err(FileError::OtherRules(format!("this build differs in {what}"))),
            None => Ok(()),
        }
    }
}

pub(super) fn start_recording<I>(rules: &Rulebook<I>, keep: Duration) -> Recording {
    const LONGEST: Duration = Duration::from_secs(1 << 24);
    let recorded = RecordedRules {
        game: rules.saving.game.clone(),
        version: rules.saving.version.into(),
        fingerprint: wire::to_bytes(rules.build.fingerprint()).into(),
    };
    Recording::new(&recorded, rules.timing.tick_rate(), rules.timing.ticks_in(keep.min(LONGEST)))
}

pub(super) fn add_keyframe<'a, I: Input>(
    recording: &mut Recording,
    catalog: &Catalog,
    (world, Clock { tick, seed, resets }): (&World, Clock),
    players: impl Iterator<Item = &'a Participant>,
) {
    let mut columns = catalog.columns::<I>(world);
    // Only the same rules play it, and those know the shapes.
    columns.iter_mut().for_each(|column| column.shape = Default::default());
    let keyframe = SavedWorld {
        tick,
        seed,
        resets: resets.into(),
        actors: keys_of(world, world.actors()),
        columns,
        players: players.map(|player| wire::to_bytes(player).into()).collect(),
        ..SavedWorld::default()
    };
    recording.add_keyframe(tick, &keyframe);
}

impl RecordedTick {
    /// Notes the values that some keys have now in one entry.
    pub(super) fn change<I: Input>(
        &mut self,
        catalog: &Catalog,
        entry: usize,
        world: &World,
        keys: Keys,
    ) {
        let values = keys.iter().map(|&key| catalog.0[entry].get::<I>(world, key)).collect();
        if !keys.is_empty() {
            self.changes.push(Changes { entry: entry as u64, keys, values });
        }
    }

    pub(super) fn set_inputs(&mut self, mut inputs: Vec<(u64, Blob)>) {
        inputs.sort_by_key(|input| input.0);
        (self.steered.0, self.inputs) = inputs.into_iter().unzip();
    }
}
