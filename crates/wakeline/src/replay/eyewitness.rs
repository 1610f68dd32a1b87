//! Records one client's confirmed world. Actors come and go there in many ways, so it plays its own replay alongside,
//! and writes down where the two differ.

use std::{mem, sync::Arc, time::Duration};

use super::{
    format::{Clock, Participant, RecordedMessage, RecordedTick, add_keyframe, start_recording},
    playhead::Playhead,
};
use crate::{
    grid::Cell, ids::MessageId, input::Input, replication::held_input::Held,
    rules::rulebook::Rulebook, simulation::save::file::key_of_cell, stored::tape::Recording, wire,
    world::World,
};

/// A client holds its recorder by this, so that a game which records nothing builds none.
pub(crate) trait ViewRecorder: Send {
    fn note_edit(&mut self, chunk: Cell, edit: &[u8]);
    fn note_message(&mut self, message_type: MessageId, bytes: &[u8]);
    fn end_tick(&mut self, tick: u64, world: &World);
    fn end_frame(&mut self, world: &World, clock: Clock, player: Option<Participant>);
    fn recording(&mut self) -> &mut Recording;
}

pub(crate) struct Eyewitness<I> {
    recording: Recording,
    playhead: Playhead<I>,
    has_begun: bool,
    /// The server has sent what no replay can hold, such as an id beyond the format's. The recording ends there.
    has_failed: bool,
    next: RecordedTick,
}

impl<I: Input> Eyewitness<I> {
    pub(crate) fn new(rules: &Arc<Rulebook<I>>, keep: Duration) -> Self {
        let (recording, playhead) = (start_recording(rules, keep), Playhead::new(rules.clone()));
        Self {
            recording,
            playhead,
            has_begun: false,
            has_failed: false,
            next: RecordedTick::default(),
        }
    }
}

impl<I: Input> ViewRecorder for Eyewitness<I> {
    fn note_edit(&mut self, chunk: Cell, edit: &[u8]) {
        self.next.edits.push((key_of_cell(chunk), edit.into()));
    }

    fn note_message(&mut self, message_type: MessageId, bytes: &[u8]) {
        let message_type = message_type.0 as u64;
        self.next.messages.push(RecordedMessage {
            message_type,
            recipients: None,
            bytes: bytes.into(),
        });
    }

    fn end_tick(&mut self, tick: u64, world: &World) {
        if self.has_failed || !self.has_begun || tick != self.playhead.clock.tick + 1 {
            return;
        }
        let (mut record, played) = (mem::take(&mut self.next), &self.playhead.world);
        // A press has been cleared by now, so what it did is recorded as a change.
        let changed = world.iter::<Held<I>>().filter_map(|(actor, held)| {
            let id = world.net_id(actor)?;
            let before = Held::<I>::of(played, played.resolve(id)?);
            (!before.input.same(&held.input))
                .then(|| (id.get(), wire::to_bytes(&held.input).into()))
        });
        record.set_inputs(changed.collect());
        self.has_failed = self.playhead.step(&record).is_err();
        self.playhead.find_changes(world, &mut record);
        self.has_failed |= self.playhead.apply_changes(&record).is_err();
        if !self.has_failed {
            self.recording.add_tick(&record);
        }
    }

    fn end_frame(&mut self, world: &World, clock: Clock, player: Option<Participant>) {
        let Self { recording, playhead, has_begun, has_failed, next } = self;
        if *has_failed {
            *next = RecordedTick::default();
            return;
        }
        if let Some(player) =
            player.filter(|player| playhead.players.get(&player.id) != Some(player))
        {
            next.players.push((player.id.get(), Some(wire::to_bytes(&player).into())));
            playhead.players.insert(player.id, player);
        }
        if !mem::replace(has_begun, true)
            || playhead.clock != clock
            || recording.is_keyframe_due(clock.tick)
        {
            let mut changes = RecordedTick::default();
            playhead.find_changes(world, &mut changes);
            *has_failed = playhead.apply_changes(&changes).is_err();
            if *has_failed {
                return;
            }
            playhead.clock = clock;
            next.edits.clear();
            add_keyframe::<I>(
                recording,
                &playhead.catalog,
                (world, clock),
                playhead.players.values(),
            );
        }
    }

    fn recording(&mut self) -> &mut Recording {
        &mut self.recording
    }
}
