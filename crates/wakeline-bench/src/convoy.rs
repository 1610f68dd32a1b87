//! The workload in which most players ride: boats that are predicted, and people on them who are shown late. It
//! measures whether the two clocks ever pull a rider off its spot.

use std::sync::atomic::AtomicBool;

use wakeline::{
    ActorId, Client, PeerId, Point, Random, Referee, Rotation, Rules, Step, Stick, Wire, math,
    sim::Session,
};

use crate::{
    Boat, CELL_SIZE, Drawn, DrawnError, Pawn, Players, Report, Scenario, TICK_RATE, pawn::bounce,
    report::Meter, workload::CREW,
};

/// In metres a second.
const WALKING_SPEED: f32 = 1.5;
/// From the middle of a boat to its bow, and to its side, in metres.
const DECK: [f64; 2] = [3.0, 1.5];
/// A rider takes a new stick position twice a second, and one time in so many stands still for two seconds instead.
const MOVES_PER_REST: u32 = 8;
const REST_TICKS: u64 = 2 * TICK_RATE as u64;
/// A rider counts as standing still from this long after its last step, until this long before its next. Clients draw
/// it a little behind the server, and its own a little ahead.
const MARGIN_TICKS: u64 = TICK_RATE as u64 / 2;

/// How the complete clients had the riders in their views.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Riders {
    /// The furthest that a rider who stands still is drawn from its spot on the boat, as that is drawn.
    pub rider_slip_m: Option<f32>,
    /// How many times such a rider was drawn.
    pub rider_samples: u64,
    /// How many times a client got a frame that corrected any rider.
    pub rider_corrections: u64,
}

#[derive(Wire, Clone, Default)]
struct Rider(#[wire(position)] Point);

fn walk(Rider(at): &mut Rider, step: &Step<Stick>) {
    *at += step.input().direction().map(|axis| axis * WALKING_SPEED * step.dt());
    *at = Point::new(at.x().clamp(-DECK[0], DECK[0]), at.y().clamp(-DECK[1], DECK[1]));
}

pub(crate) fn rules(cells: u32) -> Rules<Stick> {
    Rules::new("convoy", 1)
        .grid(CELL_SIZE, 1)
        .wrap(cells, cells)
        .attaching()
        .component(|boat: &mut Boat, step: &Step<Stick>| boat.step(step.input(), step.dt()))
        .rotation(
            |boat: &Boat| Rotation::from_heading(boat.heading),
            |boat, to| boat.heading = to.heading(),
        )
        .component(walk)
        .shown_late::<Rider>()
        .interact(bounce::<Boat>)
        .resource(Vec::<ActorId>::new)
        .on_join(move |world, player| {
            let pawns = world.resource::<Vec<ActorId>>();
            let pawn = match pawns.get(pawns.len() / CREW * CREW) {
                Some(&boat) => {
                    let rider = world.spawn_for(player, Rider::default());
                    world.attach(rider, boat).expect("a boat can carry a rider");
                    world.insert(rider, Rider::default());
                    rider
                }
                None => {
                    let boat = Boat::anywhere(cells, world.random());
                    world.spawn_for(player, boat)
                }
            };
            world.resource_mut::<Vec<ActorId>>().push(pawn);
        })
}

/// Each player's actor, in the order in which they joined.
fn pawns(world: &Referee<Stick>) -> &[ActorId] {
    world.resource::<Vec<ActorId>>()
}

#[derive(Clone, Copy, Default)]
struct Hand {
    stick: Stick,
    /// The tick at which a rider's rest ends.
    rests_until: u64,
}

struct Convoy {
    drivers: Players<Boat>,
    hands: Vec<Hand>,
    random: Random,
}

impl Convoy {
    fn tick(&mut self, session: &mut Session<Stick>, timer: impl FnOnce(&mut dyn FnMut())) {
        let world = session.server().world();
        for (player, (&pawn, hand)) in pawns(world).iter().zip(&mut self.hands).enumerate() {
            if let Some(boat) = world.get::<Boat>(pawn) {
                hand.stick = self.drivers.controls(player, boat);
            } else if world.tick() >= hand.rests_until && self.random.chance(2.0 / TICK_RATE as f32)
            {
                *hand = match self.random.below(MOVES_PER_REST) {
                    0 => Hand { stick: Stick::NEUTRAL, rests_until: world.tick() + REST_TICKS },
                    _ => Hand { stick: Stick::from_byte(self.random.bits() as u8), ..*hand },
                };
            }
        }
        // On a bad link the clients do not join in the order of their numbers.
        let pawn_of = |client: usize| {
            let player = session.server().player_at(PeerId(client as u64))?;
            pawns(world).binary_search(&world.actor_of(player)?).ok()
        };
        let sticks: Vec<_> = (0..self.hands.len())
            .map(|client| pawn_of(client).map_or(Stick::NEUTRAL, |pawn| self.hands[pawn].stick))
            .collect();
        session.tick_timed(|client, _| sticks[client], timer);
    }

    /// Has the complete clients draw the frame that they ran before the server's last tick.
    fn inspect(
        &self,
        session: &mut Session<Stick>,
        complete: usize,
        error: &mut DrawnError,
        riders: &mut Riders,
    ) {
        let world = session.server().world();
        let ids: Vec<_> = pawns(world).iter().filter_map(|&pawn| world.net_id(pawn)).collect();
        let places = pawns(world).iter().filter_map(|&pawn| Some(world.locate(pawn)?.at.flat()));
        error.record_server(world.tick(), places);
        let is_resting = |hand: &Hand| {
            (MARGIN_TICKS..REST_TICKS - MARGIN_TICKS)
                .contains(&hand.rests_until.wrapping_sub(world.tick()))
        };
        let spot = |pawn: usize| Some((pawn, world.get::<Rider>(pawns(world)[pawn])?.0));
        let resting: Vec<_> =
            (0..ids.len()).filter(|&pawn| is_resting(&self.hands[pawn])).filter_map(spot).collect();

        for client in 0..complete {
            let view = session.client_mut(client).view();
            let Some(viewer) = view.me().and_then(|me| ids.binary_search(&view.net_id(me)?).ok())
            else {
                continue;
            };
            let drawn = |pawn: usize| Some(view.locate(view.resolve(ids[pawn])?)?.at.flat());
            error.record_frame(viewer, view.tick(), drawn);
            for &(pawn, spot) in &resting {
                let boat =
                    view.resolve(ids[pawn / CREW * CREW]).and_then(|it| view.get::<Boat>(it));
                let Some((boat, at)) = boat.zip(drawn(pawn)) else { continue };
                let ([x, y], [cos, sin]) =
                    (view.offset(boat.at, at), math::direction(boat.heading));
                let [along, across] = spot - Point::ORIGIN;
                let slip = math::hypot(x * cos + y * sin - along, y * cos - x * sin - across);
                riders.rider_slip_m = Some(slip.max(riders.rider_slip_m.unwrap_or(0.0)));
                riders.rider_samples += 1;
            }
        }
    }
}

/// The bits of corrections and snapshots that a client has had of riders, and of whom they ride on.
fn corrected_bits(client: &Client<Stick>) -> u64 {
    let by_type = client.traffic_by_type();
    let of_riders: Vec<_> =
        by_type.iter().filter(|(name, _)| name == "Rider" || name == "Parent").collect();
    assert_eq!(of_riders.len(), 2, "both types are counted");
    of_riders.iter().map(|(_, bits)| bits.corrections + bits.snapshots).sum()
}

pub(crate) fn measure(scenario: &Scenario, stop: &AtomicBool) -> Report {
    let mut session = scenario.session(&rules(scenario.cells()));
    let mut convoy = Convoy {
        drivers: scenario.people(),
        hands: vec![Hand::default(); scenario.players],
        random: Random::new(scenario.seed).keyed(1),
    };
    scenario.settle(&mut session, |session| convoy.tick(session, |server_work| server_work()));

    let complete = scenario.complete_clients();
    let (mut error, mut riders) = (DrawnError::new(scenario.space()), Riders::default());
    let mut bits: Vec<_> = session.clients().take(complete).map(corrected_bits).collect();
    let mut meter = Meter::start(scenario, &mut session);
    while meter.goes_on(stop) {
        convoy.tick(&mut session, |server_work| meter.time(server_work));
        convoy.inspect(&mut session, complete, &mut error, &mut riders);
        meter.count_tick(&mut session);
        for (before, now) in bits.iter_mut().zip(session.clients().map(corrected_bits)) {
            riders.rider_corrections += u64::from(std::mem::replace(before, now) != now);
        }
    }
    // Boats and riders are drawn at different ticks.
    let drawn = Drawn { tick_error_m: None, ahead_ms: None, ..error.summary() };
    Report { riders: Some(riders), ..meter.report(&mut session, drawn) }
}
