//! Runs a game's rules, tick by tick, with no knowledge of a network. All that enters a simulation is an
//! [`Incoming`], and all that leaves it is an [`Output`].

mod buckets;
pub(crate) mod changes;
mod deep_finder;
pub(crate) mod finder;
mod flat_types;
pub(crate) mod incoming;
pub(crate) mod interact;
pub(crate) mod outbox;
pub(crate) mod output;
pub(crate) mod perspective;
mod phases;
mod places;
pub(crate) mod players;
pub(crate) mod referee;
pub(crate) mod resources;
mod roster;
mod round;
pub(crate) mod save;
pub(crate) mod side_effects;
mod steering;
pub(crate) mod step;
pub(crate) mod tick;

use std::{any::type_name, fmt, mem, sync::Arc};

use incoming::{Incoming, Login};
use outbox::SendError;
use output::{Observer, Output, Recorder};
use perspective::Perspective;
use phases::Phases;
use referee::Referee;
use side_effects::SideEffects;
use steering::Steering;

use crate::{
    grid::Cell,
    ids::{MessageId, PlayerId},
    input::Input,
    limits::MAX_NAME_BYTES,
    replication::{
        history::History,
        inspect::FieldEdit,
        message::Given,
        moment::{Lag, Moment},
    },
    rules::{
        Rules,
        admission::{Applicant, Question},
        hooks::Hook,
        mistakes::RulesError,
        rulebook::Rulebook,
    },
    stored::tape::Recording,
    text::plain_text,
    warning::{Warning, Warnings},
    wire::{self, Wire},
    world::World,
};

/// A game's rules at work, with no network: for tests, tools and games for one. With no views and no logins, it runs
/// no `admit` or cell hooks.
///
/// ```
/// use wakeline::{Point, Rules, Simulation, Step, Stick, Wire};
///
/// #[derive(Wire, Clone, Default)]
/// struct Walker { #[wire(position)] at: Point }
///
/// fn walk(me: &mut Walker, step: &Step<Stick>) {
///     me.at += step.input().direction();
/// }
///
/// let mut game = Simulation::new(Rules::new("walk", 1).component(walk), 0)?;
/// let walker = game.world_mut().spawn(Walker::default());
/// game.world_mut().set_input(walker, Stick::new(1.0, 0.0));
/// game.tick();
/// game.tick();
/// assert_eq!(game.world().get::<Walker>(walker).unwrap().at, Point::new(2.0, 0.0));
/// # Ok::<(), wakeline::RulesError>(())
/// ```
pub struct Simulation<I> {
    rules: Arc<Rulebook<I>>,
    referee: Referee<I>,
    phases: Phases,
    recorder: Option<Box<dyn Recorder<I>>>,
}

impl<I: Input> Simulation<I> {
    /// Makes a world, and runs the rules' start hooks in it.
    pub fn new(rules: Rules<I>, seed: u64) -> Result<Self, RulesError> {
        let rules = Rulebook::new(rules)?;
        let mut referee = Referee::new(rules.clone(), seed);
        run_hooks(&rules.hooks.start, &mut referee, ());
        referee.round.finish_starting();
        Ok(Self { phases: Phases::new(&rules), rules, referee, recorder: None })
    }

    /// The world.
    pub fn world(&self) -> &Referee<I> {
        &self.referee
    }

    /// The world, to change between ticks.
    pub fn world_mut(&mut self) -> &mut Referee<I> {
        &mut self.referee
    }

    /// Adds a player, and runs the join hooks.
    pub fn join(&mut self, name: &str) -> PlayerId {
        let player = self.next_player();
        let login = Login { name: plain_text(name, MAX_NAME_BYTES), ..Login::default() };
        self.apply(Incoming::Join(player, login.into()));
        player
    }

    /// Runs the leave hooks, and removes the player with the actors that are still theirs alone.
    pub fn leave(&mut self, player: PlayerId) {
        self.apply(Incoming::Leave(player));
    }

    /// Runs the hooks for a message, as if the player's client had sent it.
    ///
    /// # Panics
    /// Unless the rules handle `M` with [`Rules::on_message`].
    #[track_caller]
    pub fn send<M: Wire + 'static>(&mut self, player: PlayerId, message: &M) {
        let message_type = self.rules.messages.id_of::<M>();
        assert!(
            self.rules.messages.get(message_type).is_some_and(|it| !it.handlers.is_empty()),
            "nothing in this game's rules handles `{}`: add `on_message`",
            type_name::<M>()
        );
        self.apply(Incoming::Message(player, message_type, wire::to_bytes(message)));
    }

    /// Has the next tick apply a command, as if the player's client had given it.
    #[track_caller]
    pub fn command<C: Wire + 'static>(
        &mut self,
        player: PlayerId,
        command: &C,
    ) -> Result<(), SendError> {
        let (resets, warnings) = (self.resets(), &mut self.referee.side_effects.warnings);
        let command = self.rules.messages.encode_command(command, Some(resets), warnings)?;
        self.apply(Incoming::Command(player, Given { number: 0, lag: Lag::default(), command }));
        Ok(())
    }

    /// Runs one tick.
    pub fn tick(&mut self) {
        for (player, _) in self.referee.players.take_kicked() {
            self.leave(player);
        }
        self.apply(Incoming::Reset);
        self.run_tick(&mut ());
        self.report_changed_players(&mut ());
        self.report_messages(&mut ());
        self.report_caused(&mut ());
    }

    /// What is being [recorded](Self::record), if anything is.
    pub fn recording(&mut self) -> Option<&mut Recording> {
        Some(self.recorder.as_mut()?.recording())
    }

    /// Takes the oldest warning about the rules.
    pub fn poll_warning(&mut self) -> Option<Warning> {
        self.warnings().take()
    }

    pub(crate) fn warnings(&mut self) -> &mut Warnings {
        &mut self.referee.side_effects.warnings
    }

    #[inline]
    pub(crate) fn apply(&mut self, incoming: Incoming<I>) {
        let Self { rules, referee, phases, .. } = self;
        match incoming {
            Incoming::Join(player, login) => {
                referee.players.add(player, login);
                run_hooks(&rules.hooks.join, referee, player);
            }
            Incoming::Rejoin(player, login) => {
                referee.players.hand_over(player, login);
                run_hooks(&rules.hooks.rejoin, referee, player);
            }
            Incoming::Leave(player) => self.remove_player(player),
            Incoming::Away(player, is_away) => referee.players.set_away(player, is_away),
            Incoming::LinkLimit(player, limit) => referee.players.set_link_limit(player, limit),
            Incoming::RoundTrip(player, time) => referee.players.set_round_trip(player, time),
            Incoming::Lag(player, lag) => referee.players.set_lag(player, lag),
            Incoming::PressLag(player, lag) => referee.players.set_press_lag(player, lag),
            Incoming::Input(player, seat, input) => {
                if let Some(actor) = referee.actor_in_seat(player, seat) {
                    referee.steering.set(actor, input);
                }
            }
            Incoming::Command(player, command) => phases.queue_command(player, command),
            Incoming::Message(player, message_type, bytes) => {
                self.handle(player, message_type, &bytes)
            }
            Incoming::CellWoke(cell) => {
                if referee.round.wake(cell) {
                    run_hooks(&rules.hooks.cell_wake, referee, cell);
                }
            }
            Incoming::CellSlept(cell) => {
                referee.round.sleep(cell);
                run_hooks(&rules.hooks.cell_sleep, referee, cell);
            }
            Incoming::Reset => self.reset_if_asked(),
        }
    }

    /// Runs one tick, and reports what it did to the world.
    pub(crate) fn run_tick(&mut self, observer: &mut impl Observer<I>) {
        let Some(mut recorder) = self.recorder.take() else { return self.run_phases(observer) };
        recorder.run_tick(self, observer);
        self.recorder = Some(recorder);
    }

    pub(crate) fn run_phases(&mut self, observer: &mut impl Observer<I>) {
        self.phases.run(&self.rules, &mut self.referee, observer);
    }

    pub(crate) fn set_recorder(&mut self, recorder: Option<Box<dyn Recorder<I>>>) {
        self.recorder = recorder;
    }

    pub(crate) fn report_kicks(&mut self, observer: &mut impl Observer<I>) {
        for (player, reason) in self.referee.players.take_kicked() {
            observer.observe(Output::Kicked { player, reason });
        }
    }

    pub(crate) fn report_changed_players(&mut self, observer: &mut impl Observer<I>) {
        for player in self.referee.players.take_changed() {
            observer.observe(Output::PlayerChanged(player));
        }
    }

    pub(crate) fn report_messages(&mut self, observer: &mut impl Observer<I>) {
        for outgoing in self.referee.outbox.take() {
            // The library's own messages are left out, since a redirect has a ticket.
            if let Some(recorder) = &mut self.recorder
                && self.rules.messages.get(outgoing.message.message_type).is_some()
            {
                recorder.note_message(&outgoing);
            }
            observer.observe(Output::Message(outgoing));
        }
    }

    pub(crate) fn report_caused(&mut self, observer: &mut impl Observer<I>) {
        for caused in self.referee.players.take_caused() {
            observer.observe(Output::Caused(caused));
        }
    }

    /// A copy of the world, in which the actors that are shown late are as they were at a moment.
    pub(crate) fn rewound(&self, moment: Moment) -> (World, &History) {
        let (history, mut world) = (self.phases.history(), self.referee.world.clone());
        let late: Vec<_> = history.lives().map(|(actor, _)| actor).collect();
        history.show(&mut world, &late, moment, &self.rules.locator);
        (world, history)
    }

    pub(crate) fn rules(&self) -> &Arc<Rulebook<I>> {
        &self.rules
    }

    /// The id that the next player to join gets.
    pub(crate) fn next_player(&self) -> PlayerId {
        self.referee.players.next_id()
    }

    /// Asks the rules whether someone may log in. The error is their reason.
    pub(crate) fn admits(&self, login: &Login) -> Result<(), String> {
        self.rules.hooks.admit.iter().try_for_each(|hook| hook(&self.referee, &Applicant(login)))
    }

    /// Puts the question to the rules' slow gate, if they have one.
    pub(crate) fn ask_about(&self, login: &Login) -> Option<Question> {
        Some(Question::ask(self.rules.hooks.admit_later.as_ref()?, &self.referee, login))
    }

    /// The player whom a login would take over.
    pub(crate) fn known_as(&self, login: &Login) -> Option<PlayerId> {
        self.referee.players.known_as(login)
    }

    /// It changes whenever a player's name or local seats may have.
    pub(crate) fn players_revision(&self) -> u64 {
        self.referee.players.revision()
    }

    pub(crate) fn awake_cells(&self) -> impl Iterator<Item = Cell> {
        self.referee.round.awake_cells()
    }

    pub(crate) fn wants_reset(&self) -> bool {
        self.referee.round.is_over()
    }

    /// How often the world has been reset.
    pub(crate) fn resets(&self) -> u32 {
        self.referee.round.resets()
    }

    /// The players whose actors the rules have given an input for the next tick.
    pub(crate) fn overridden_players(&self) -> impl Iterator<Item = PlayerId> {
        self.referee.steering.waiting().iter().filter_map(|&actor| self.referee.player_of(actor))
    }

    /// A player's actors and viewpoints as they are now, beside the world. No rule can read where a viewpoint has got
    /// to, so asking changes no outcome.
    #[inline]
    pub(crate) fn perspective(&mut self, player: PlayerId) -> (Perspective<'_>, &Referee<I>) {
        let place = self.referee.players.follow(player, &self.rules.locator, &self.referee.world);
        (self.referee.players.perspective(place), &self.referee)
    }

    fn remove_player(&mut self, player: PlayerId) {
        if self.referee.players.get(player).is_none() {
            return;
        }
        run_hooks(&self.rules.hooks.leave, &mut self.referee, player);
        self.referee.remove_player(player);
    }

    fn handle(&mut self, player: PlayerId, message_type: MessageId, bytes: &[u8]) {
        if let Some(known) = self.rules.messages.get(message_type) {
            for handler in &known.handlers {
                handler(&mut self.referee, player, bytes);
            }
        } else if message_type == self.rules.messages.library()
            && self.referee.is_admin(player)
            && let Ok(edit) = wire::from_bytes::<FieldEdit>(bytes)
        {
            edit.apply(&self.rules.kinds, &mut self.referee.world);
        }
    }

    fn reset_if_asked(&mut self) {
        let Self { rules, referee, phases, .. } = self;
        let Some(prepare) = referee.round.begin_next() else { return };
        let players: Vec<_> = referee.players().collect();
        for &player in &players {
            referee.release_seats(player);
            referee.players.forget_viewpoints(player);
        }
        rules.template.clear(&mut referee.world);
        referee.side_effects = SideEffects::with(mem::take(&mut referee.side_effects.warnings));
        referee.steering = Steering::default();
        phases.forget_history();
        prepare(referee);
        run_hooks(&rules.hooks.start, referee, ());
        referee.round.finish_starting();
        for player in players {
            run_hooks(&rules.hooks.join, referee, player);
        }
    }
}

fn run_hooks<I, Subject: Copy>(
    hooks: &[Hook<I, Subject>],
    referee: &mut Referee<I>,
    subject: Subject,
) {
    for hook in hooks {
        hook(referee, subject);
    }
}

impl<I> fmt::Debug for Simulation<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("tick", &self.referee.round.tick())
            .finish_non_exhaustive()
    }
}
