//! The order of things in one of the server's ticks: inputs, Step, Interact, the Referee, and then the ground.
//! Changes are flushed before Step and after the Referee, because a client applies corrections at those two points.

use std::{cell::RefCell, mem};

use super::{
    changes::flush_changes,
    outbox::Recipients,
    output::{Observer, Output},
    referee::Referee,
    side_effects::SideEffects,
    tick::Tick,
};
use crate::{
    ids::PlayerId,
    input::Input,
    replication::{
        actor,
        history::History,
        message::{Command, Encoded, Given, Refused, Reliability},
        tracking::Half,
    },
    rules::rulebook::Rulebook,
    wire::{self, BitWriter},
};

const STALE: &str = "the world was reset";

pub(super) struct Phases {
    /// The commands that the next tick applies.
    commands: Vec<(PlayerId, Given<Command>)>,
    history: History,
    scratch: BitWriter,
}

impl Phases {
    pub(super) fn new<I>(rules: &Rulebook<I>) -> Self {
        let history = History::new(&rules.kinds, u64::from(rules.timing.rewind_ticks()) + 1);
        Self { commands: Vec::new(), history, scratch: BitWriter::new() }
    }

    pub(super) fn queue_command(&mut self, player: PlayerId, command: Given<Command>) {
        self.commands.push((player, command));
    }

    pub(super) fn history(&self) -> &History {
        &self.history
    }

    pub(super) fn history_mut(&mut self) -> &mut History {
        &mut self.history
    }

    pub(super) fn has_commands(&self) -> bool {
        !self.commands.is_empty()
    }

    /// Takes what has changed in the world as known to all.
    pub(super) fn flush_unobserved<I>(&mut self, referee: &mut Referee<I>) {
        self.flush(Half::BeforeStep, referee, &mut ());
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
        referee.steering.begin_tick(&mut referee.world, &rules.axes, observer);

        let side_effects = RefCell::new(mem::take(&mut referee.side_effects));
        self.step(referee, &side_effects, observer);
        self.interact(referee, &side_effects);
        referee.side_effects = side_effects.into_inner();
        referee.players.end_tick();
        for (player, refused) in referee.side_effects.take_refusals() {
            let (message_type, bytes) = (rules.messages.library(), wire::to_bytes(&refused));
            let message = Encoded { message_type, reliability: Reliability::Reliable, bytes };
            referee.outbox.push_beyond_limit(Recipients::One(player), message);
        }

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
        self.history.record(referee.round.tick(), &referee.world, &rules.kinds, &rules.locator);
    }

    fn step<I: Input>(
        &mut self,
        referee: &mut Referee<I>,
        side_effects: &RefCell<SideEffects<I>>,
        observer: &mut impl Observer<I>,
    ) {
        let Referee { rules, world, round, finder, players, .. } = referee;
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
        for mut effect in side_effects.take_effects(earlier_effects) {
            let actor = world.resolve(effect.actor).expect("a step destroys nothing");
            // The component that has the position may have been out of the world when this was raised.
            effect.scope = rules.locator.address(world, actor);
            observer.observe(Output::StepEffect {
                effect,
                actor,
                owner: players.keeper_of_secrets(world, actor),
            });
        }
        for (actor, component) in side_effects.take_overreached() {
            observer.observe(Output::Overreached { actor, component });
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
        let is_stale =
            |(_, given): &mut (_, Given<Command>)| given.command.is_stale(round.resets());
        for (player, Given { command, .. }) in self.commands.extract_if(.., is_stale) {
            side_effects.borrow_mut().refuse(player, Refused { command, reason: STALE.into() });
        }
        let commands = self.commands.iter().map(|&(player, Given { number, lag, ref command })| {
            (player, Given { number, lag, command })
        });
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
        let Referee { rules, world, finder, players, side_effects, .. } = referee;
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
        flush_changes(
            rules,
            world,
            half,
            &mut self.scratch,
            finder,
            observer,
            &mut side_effects.warnings,
        );
        for actor in regrouped {
            let (clearances, controller) =
                (players.clearances(world, actor), players.controller_of(actor));
            observer.observe(Output::Revealed { half, world, actor, clearances, controller });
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
