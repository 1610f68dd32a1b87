//! Plays a workload on the simulated network, and counts what it costs.

use std::{sync::atomic::AtomicBool, time::Duration};

use wakeline::{
    Client,
    input::{Aim, CoarseAim},
    sim::Session,
};

use crate::{
    Boat, Drawn, DrawnError, Pawn, Players, Report, SETTLING_TIME, Scenario, Shooter, Walker,
    Workload, convoy, report::Meter, rules, shots::ShotCheck,
};

/// [Runs](Scenario::run) a workload on its own link, with no recordings.
pub fn run(
    workload: Workload,
    players: usize,
    seconds: u32,
    seed: u64,
    stop: &AtomicBool,
) -> Report {
    Scenario { players, seconds, seed, ..Scenario::new(workload) }.run(stop)
}

impl Scenario {
    /// Plays it on Wakeline, to its end or until `stop` is set. All but `server_ms` depends on the scenario alone.
    pub fn run(&self, stop: &AtomicBool) -> Report {
        match self.workload {
            Workload::Walkers => measure::<Walker>(self, stop),
            Workload::Shooter => measure::<Shooter<CoarseAim<10>>>(self, stop),
            Workload::Shooter16 => measure::<Shooter<Aim>>(self, stop),
            Workload::Convoy => convoy::measure(self, stop),
            #[cfg(feature = "physics")]
            Workload::Arena => crate::fight(self, ::arena::rules(0), stop),
            #[cfg(feature = "physics")]
            Workload::Football => crate::football::measure(self, stop),
            _ => measure::<Boat>(self, stop),
        }
    }
}

/// A workload's session, and its players' next controls.
pub struct Game<P: Pawn> {
    /// The server and the clients.
    pub session: Session<P::Controls>,
    players: Players<P>,
    controls: Vec<P::Controls>,
    shots: ShotCheck,
}

impl<P: Pawn> Game<P> {
    /// Runs a tick. `draw` is given each client before its frame, and `timer` the server's work.
    pub fn tick(
        &mut self,
        mut draw: impl FnMut(usize, &mut Client<P::Controls>),
        timer: impl FnOnce(&mut dyn FnMut()),
    ) {
        // The light clients have no world to steer by. Pawns and clients are both in the order of joining.
        let world = self.session.server().world();
        for (player, (_, pawn)) in world.iter::<P>().enumerate() {
            self.controls[player] = self.players.controls(player, pawn);
            if let Some(aim) = self.players.mind(player).and_then(P::aimed_shot) {
                self.shots.note_aimed(player, world.tick(), aim);
            }
        }
        let controls = |index, client: &mut _| {
            draw(index, client);
            Clone::clone(&self.controls[index])
        };
        self.session.tick_timed(controls, timer);
    }

    /// Checks the complete clients' shots in the server's last tick, and has them draw the frame that they ran before it.
    fn inspect(&mut self, complete: usize, error: &mut DrawnError) {
        let world = self.session.server().world();
        error.record_server(world.tick(), world.iter::<P>().map(|(_, pawn)| pawn.at()));
        let ids: Vec<_> = world.iter::<P>().map(|(actor, _)| world.net_id(actor)).collect();
        for client in 0..complete {
            // On a bad link the clients do not join in the order of their numbers.
            let world = self.session.server().world();
            let player = self.session.client(client).confirmed().player();
            let Some(actor) = player.and_then(|player| world.actor_of(player)) else { continue };
            if let Some(aim) = P::revealed_shot(&world.input(actor), world) {
                self.shots.check(client, aim);
            }
            let own_id = world.net_id(actor);
            let viewer = ids.iter().position(|&id| id == own_id).expect("a player has a pawn");
            let view = self.session.client_mut(client).view();
            error.record_frame(viewer, view.tick(), |other| {
                view.get::<P>(view.resolve(ids[other]?)?).map(P::at)
            });
        }
    }
}

/// A workload whose players have all joined, and have played for the settling time.
pub fn start<P: Pawn>(workload: Workload, players: usize, seed: u64) -> Game<P> {
    start_timed(workload, players, seed, |server_work| server_work())
}

/// As [`start`], with all the server's work handed to `timer`.
pub fn start_timed<P: Pawn>(
    workload: Workload,
    players: usize,
    seed: u64,
    timer: impl FnMut(&mut dyn FnMut()),
) -> Game<P> {
    settle(&Scenario { players, seed, ..Scenario::new(workload) }, timer)
}

fn settle<P: Pawn>(scenario: &Scenario, mut timer: impl FnMut(&mut dyn FnMut())) -> Game<P> {
    let players = scenario.players;
    let mut game = Game {
        session: scenario.session(&rules::<P>(scenario.cells())),
        players: scenario.people(),
        shots: ShotCheck::new(players),
        controls: vec![P::Controls::default(); players],
    };
    let mut settled = Duration::MAX;
    while game.session.now() < settled {
        game.tick(|_, _| {}, &mut timer);
        if game.session.clients().all(Client::is_playing) {
            settled = settled.min(game.session.now() + SETTLING_TIME);
        }
    }
    game
}

fn measure<P: Pawn>(scenario: &Scenario, stop: &AtomicBool) -> Report {
    let mut game = settle::<P>(scenario, |server_work| server_work());
    let mut drawn_error = DrawnError::new(scenario.space());
    let mut meter = Meter::start(scenario, &mut game.session);
    while meter.goes_on(stop) {
        game.tick(|_, _| {}, |server_work| meter.time(server_work));
        game.inspect(scenario.complete_clients(), &mut drawn_error);
        meter.count_tick(&mut game.session);
    }
    // A view's tick is not the one at which it draws the actors that are shown late.
    let drawn = match drawn_error.summary() {
        drawn if P::IS_SHOWN_LATE => Drawn { tick_error_m: None, ahead_ms: None, ..drawn },
        drawn => drawn,
    };
    Report { shots: game.shots.summary(), ..meter.report(&mut game.session, drawn) }
}
