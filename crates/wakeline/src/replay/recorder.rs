//! Records a whole simulation from its outputs, so that the work follows what changes and not what exists.

use std::{collections::BTreeMap, mem, time::Duration};

use super::format::{
    Clock, Participant, RecordedMessage, RecordedTick, add_keyframe, start_recording,
};
use crate::{
    ids::{KindId, NetId, PlayerId},
    input::Input,
    math::Point,
    replication::tracking::Half,
    simulation::{
        Simulation,
        outbox::{Outgoing, Recipients},
        output::{Observer, Output, Recorder},
        referee::Referee,
        save::{
            catalog::Catalog,
            file::{key_of_cell, keys_of},
        },
    },
    stored::{bytes::Blob, tape::Recording},
    wire,
    world::{ActorId, ActorMap},
};

impl<I: Input> Simulation<I> {
    /// See [`Server::record`](crate::Server::record).
    pub fn record(&mut self, keep: Option<Duration>) {
        let recorder = keep.map(|keep| WorldRecorder {
            recording: start_recording(self.rules(), keep),
            catalog: Catalog::shared(self.rules()),
            resets: None,
            known: ActorMap::default(),
            players: BTreeMap::new(),
            players_revision: None,
            news: News::default(),
        });
        self.set_recorder(recorder.map(|it| Box::new(it) as _));
    }
}

struct WorldRecorder {
    recording: Recording,
    catalog: Catalog,
    /// The count that the last keyframe has.
    resets: Option<u32>,
    /// The actors that the replay has. A destroyed one's id is otherwise gone by the time that it is reported.
    known: ActorMap<NetId>,
    players: BTreeMap<PlayerId, Participant>,
    players_revision: Option<u64>,
    news: News,
}

/// What has been reported of the tick so far.
#[derive(Default)]
struct News {
    tick: RecordedTick,
    inputs: Vec<(ActorId, Blob)>,
    destroyed: Vec<ActorId>,
    placed: Vec<ActorId>,
    /// With no kind, the actor was changed before Step, so that all of it may come out otherwise.
    corrected: Vec<(ActorId, Option<KindId>)>,
}

/// Passes each output on, once it has been noted.
struct Tee<'a, I> {
    news: &'a mut News,
    next: &'a mut dyn Observer<I>,
}

impl<I: Input> Observer<I> for Tee<'_, I> {
    fn observe(&mut self, output: Output<'_, I>) {
        let news = &mut *self.news;
        match output {
            Output::Input { actor, ref input, .. } => {
                news.inputs.push((actor, wire::to_bytes(input).into()))
            }
            Output::Corrected { half, actor, kind, .. } => {
                news.corrected.push((actor, (half == Half::AfterStep).then_some(kind)))
            }
            Output::Placed(actor) => news.placed.push(actor),
            Output::Destroyed { actor, .. } => news.destroyed.push(actor),
            Output::Edited { chunk, edit, .. } => {
                news.tick.edits.push((key_of_cell(chunk), edit.into()))
            }
            Output::Effect(ref effect) | Output::StepEffect { ref effect, .. } => {
                let (message_type, bytes) =
                    (effect.message_type.0 as u64, effect.bytes.clone().into());
                news.tick.messages.push(RecordedMessage { message_type, recipients: None, bytes });
            }
            _ => {}
        }
        self.next.observe(output);
    }

    fn anchor(&self, actor: ActorId) -> Option<Option<Point>> {
        self.next.anchor(actor)
    }
}

impl<I: Input> Recorder<I> for WorldRecorder {
    fn run_tick(&mut self, simulation: &mut Simulation<I>, observer: &mut dyn Observer<I>) {
        simulation.run_phases(&mut Tee { news: &mut self.news, next: observer });
        let (world, mut news) = (simulation.world(), mem::take(&mut self.news));
        let clock = Clock { tick: world.tick(), seed: world.seed(), resets: simulation.resets() };
        if self.players_revision.replace(simulation.players_revision())
            != Some(simulation.players_revision())
        {
            self.note_players(world, simulation.rules().local_seats, &mut news.tick);
        }
        let goes_on = self.resets.replace(clock.resets) == Some(clock.resets);
        if goes_on {
            let tick = self.finish(news, world);
            self.recording.add_tick(&tick);
        } else {
            self.known.clear();
            for actor in world.actors() {
                self.known.push(actor, world.net_id(actor).expect("the world came from rules"));
            }
        }
        if !goes_on || self.recording.is_keyframe_due(clock.tick) {
            add_keyframe::<I>(
                &mut self.recording,
                &self.catalog,
                (world, clock),
                self.players.values(),
            );
        }
    }

    fn note_message(&mut self, Outgoing { recipients, message }: &Outgoing) {
        let recipients = match recipients {
            Recipients::One(player) => Some([player.get()].into_iter().collect()),
            Recipients::Listed(players) => {
                Some(players.iter().map(|player| player.get()).collect())
            }
            Recipients::Before(_) => None,
        };
        let (message_type, bytes) = (message.message_type.0 as u64, message.bytes.clone().into());
        self.news.tick.messages.push(RecordedMessage { message_type, recipients, bytes });
    }

    fn recording(&mut self) -> &mut Recording {
        &mut self.recording
    }
}

impl WorldRecorder {
    fn note_players<I: Input>(
        &mut self,
        world: &Referee<I>,
        seats: usize,
        tick: &mut RecordedTick,
    ) {
        let mut before = mem::take(&mut self.players);
        for id in world.players() {
            let seats =
                (0..seats).map(|seat| world.net_id(world.actor_in_seat(id, seat)?)).collect();
            let player = Participant { id, name: world.name(id).into(), seats };
            if before.remove(&id).as_ref() != Some(&player) {
                tick.players.push((id.get(), Some(wire::to_bytes(&player).into())));
            }
            self.players.insert(id, player);
        }
        tick.players.extend(before.into_keys().map(|id| (id.get(), None)));
    }

    fn finish<I: Input>(&mut self, news: News, world: &Referee<I>) -> RecordedTick {
        let News { mut tick, inputs, destroyed, placed, mut corrected } = news;
        tick.destroyed = destroyed
            .into_iter()
            .filter_map(|actor| self.known.remove(actor))
            .map(NetId::get)
            .collect();
        tick.set_inputs(
            inputs
                .into_iter()
                .filter_map(|(actor, input)| Some((self.known.get(actor)?.get(), input)))
                .collect(),
        );
        for actor in placed {
            if let Some(id) = world.net_id(actor).filter(|_| !self.known.contains(actor)) {
                self.known.push(actor, id);
                tick.spawned.push(id.get());
                corrected.push((actor, None));
            }
        }
        for (index, entry) in
            self.catalog.0.iter().enumerate().filter(|(_, entry)| entry.kind.is_some())
        {
            let actors = corrected.iter().filter(|(_, kind)| kind.is_none() || *kind == entry.kind);
            let mut keys = keys_of(world, actors.map(|&(actor, _)| actor));
            keys.sort_unstable();
            keys.dedup();
            keys.retain(|&key| entry.takes(key));
            tick.change::<I>(&self.catalog, index, world, keys);
        }
        tick
    }
}
