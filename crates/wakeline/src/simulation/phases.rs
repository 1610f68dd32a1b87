//! The order of things in one of the server's ticks: inputs, Step, Interact, the Referee, and then the ground.
//! Changes are flushed before Step and after the Referee, because a client applies corrections at those two points.

use std::{cell::RefCell, mem};

use super::{
    changes::flush_changes,
    output::{Observer, Output},
    referee::Referee,
    side_effects::SideEffects,
    tick::Tick,
};
use crate::{
    ids::PlayerId,
    input::Input,
    replication::{actor, history::History, message::Command, tracking::Half},
    rules::rulebook::Rulebook,
    wire::BitWriter,
};

pub(super) struct Phases {
    /// The commands that the next tick applies.
    commands: Vec<(PlayerId, Command)>,
    history: History,
    scratch: BitWriter,
}

impl Phases {
    pub(super) fn new<I>(rules: &Rulebook<I>) -> Self {
        let history = rules.kinds.history(rules.timing.history_ticks());
        Self { commands: Vec::new(), history, scratch: BitWriter::new() }
    }

    pub(super) fn queue_command(&mut self, player: PlayerId, command: Command) {
        self.commands.push((player, command));
    }

    pub(super) fn forget_history(&mut self) {
        self.history.clear();
    }

    pub(super) fn run<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        referee: &mut Referee<I>,
        observer: &mut impl Observer<I>,
    ) {
        referee.round.begin_tick();
        self.flush(Half::BeforeStep, referee, observer);
        referee.steering.begin_tick(&mut referee.world, observer);

        let side_effects = RefCell::new(mem::take(&mut referee.side_effects));
        self.step(referee, &side_effects, observer);
        self.interact(referee, &side_effects);
        referee.side_effects = side_effects.into_inner();

        referee.finder.begin_phase();
        for action in referee.side_effects.take_deferred() {
            action(referee);
        }
        for hook in &rules.hooks.tick {
            hook(referee, ());
        }
        self.flush(Half::AfterStep, referee, observer);

        edit_ground(referee, observer);
        for effect in referee.side_effects.take_effects(0) {
            observer.observe(Output::Effect(effect));
        }
        referee.steering.end_tick(&mut referee.world);
        self.history.record(referee.round.tick(), &referee.world);
    }

    fn step<I: Input>(
        &mut self,
        referee: &mut Referee<I>,
        side_effects: &RefCell<SideEffects<I>>,
        observer: &mut impl Observer<I>,
    ) {
        let Referee { rules, world, round, finder, .. } = referee;
        let earlier_effects = side_effects.borrow().effect_count();
        let anchors = |actor| observer.anchor(actor);
        let tick = Tick {
            anchors: Some(&anchors),
            ..Tick::new(rules, round.tick(), round.seed(), side_effects)
        };
        let mut fell_asleep = Vec::new();
        tick.step(world, |actor| fell_asleep.push(actor));
        for actor in fell_asleep {
            finder.note(actor);
            observer.observe(Output::Placed(actor));
        }
        let mut side_effects = side_effects.borrow_mut();
        // Clients raise a step's effects themselves.
        drop(side_effects.take_effects(earlier_effects));
        for (actor, component) in side_effects.take_overreached() {
            observer.observe(Output::Overreached { component });
            actor::overwrite(&rules.kinds, world, actor, &mut self.scratch, |kind, change| {
                observer.observe(Output::Corrected { half: Half::AfterStep, actor, kind, change });
            });
        }
    }

    fn interact<I: Input>(
        &mut self,
        referee: &mut Referee<I>,
        side_effects: &RefCell<SideEffects<I>>,
    ) {
        let Referee { rules, world, round, finder, players, .. } = referee;
        let commands = self.commands.iter().map(|(player, command)| (*player, command));
        Tick::new(rules, round.tick(), round.seed(), side_effects).interact(
            world,
            finder,
            &self.history,
            players,
            commands,
        );
        self.commands.clear();
    }

    fn flush<I>(&mut self, half: Half, referee: &mut Referee<I>, observer: &mut impl Observer<I>) {
        let Referee { rules, world, finder, players, .. } = referee;
        // A copy of a world tracks no changes, so nothing would replicate from it.
        assert!(
            world.journal().is_some(),
            "the server's world was replaced: destroy and spawn actors instead"
        );
        let mut regrouped = players.take_regrouped();
        regrouped.retain(|&actor| world.contains(actor));
        for &actor in &regrouped {
            observer.observe(Output::Concealed {
                half,
                actor,
                kept: players.clearances(world, actor),
            });
        }
        flush_changes(rules, world, half, &mut self.scratch, finder, observer);
        for actor in regrouped {
            let clearances = players.clearances(world, actor);
            observer.observe(Output::Revealed { half, world, actor, clearances });
        }
    }
}

fn edit_ground<I>(referee: &mut Referee<I>, observer: &mut impl Observer<I>) {
    let Referee { world, round, side_effects, .. } = referee;
    for edit in side_effects.take_edits() {
        world.chunks.apply(&edit, round.seed(), |chunk, is_first| {
            round.note_edit(chunk);
            observer.observe(Output::Edited { chunk, is_first, edit: &edit.bytes });
        });
    }
}
