//! What a player sees and feels on links that lose packets. Run with `--nocapture` to see the figures.

use std::collections::BTreeMap;

use wakeline::{
    Client, Point, Random, Server, ServerConfig, Step, Stick, Wire,
    input::CoarseAim,
    sim::{Link, Session},
    wire,
};
use wakeline_bench::{Boat, Pawn, Players, Shooter, TICK_RATE, Workload, rules, start};

const MINUTE: u32 = 60 * TICK_RATE;

/// A boat's exact state, in a form that the picture does not blend.
#[derive(Wire, Clone, Default)]
struct Trace(Vec<u8>);

/// The share of ticks whose first prediction was the server's state, and the ticks that inputs waited on the server on average.
fn predict_alone(link: Link) -> (f64, f64) {
    let rules = rules::<Boat>(100)
        .component(|trace: &mut Trace, step: &Step<Stick>| {
            trace.0 = wire::to_bytes(step.get::<Boat>().unwrap())
        })
        .on_join(|world, player| {
            world.actor_of(player).map(|boat| world.insert(boat, Trace::default()))
        });
    let mut session =
        Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), link);
    session.join(Client::new(rules, "").unwrap());
    let mut players = Players::<Boat>::new(Workload::Cruise, 1);
    let boat = Boat::new(Point::ORIGIN, &mut Random::new(1));
    let mut predicted = BTreeMap::new();
    let mut exact = 0;
    let mut compared = 0;
    let mut lead = 0;
    for tick in 0..20 * MINUTE {
        session.tick(|_, _| players.controls(0, &boat));
        let server_tick = session.server().world().tick();
        let view = session.client_mut(0).view();
        if let Some((_, trace)) = view.iter::<Trace>().next().filter(|_| tick >= 3 * TICK_RATE) {
            predicted.entry(view.tick()).or_insert(trace.0.clone());
            lead += view.tick() - server_tick;
        }
        if let Some(guess) = predicted.remove(&server_tick) {
            exact += u32::from(
                session.server().world().iter::<Trace>().all(|(_, trace)| trace.0 == guess),
            );
            compared += 1;
        }
    }
    assert!(compared > 19 * MINUTE, "{exact} of {compared}");
    // The client's frame ran half a tick before the server's tick.
    let one_way = link.round_trip.as_secs_f64() / 2.0 * f64::from(TICK_RATE);
    (f64::from(exact) / f64::from(compared), lead as f64 / f64::from(compared) + 0.5 - one_way)
}

#[test]
fn the_own_boat_is_predicted_exactly_with_a_short_input_buffer() {
    let [clean, lossy] =
        [Workload::Cruise, Workload::Lossy].map(|workload| predict_alone(workload.link()));
    println!(
        "exact share and ticks of buffer: {clean:.4?} on a clean link, {lossy:.4?} on the bad one"
    );
    assert!(clean.0 == 1.0 && clean.1 <= 4.0 && lossy.0 >= 0.99 && lossy.1 <= 4.0);
}

/// The share of frames that clients apply at most 100 ms later under a loss than they do without it.
fn timely_share<P: Pawn>(workload: Workload, players: usize, loss: f32) -> f64 {
    // For each client and frame, the tick of the server at which the client had applied it.
    let applied = |loss| {
        let mut game = start::<P>(workload, players, 1);
        let mut applied = BTreeMap::new();
        for client in 0..players {
            game.session.set_link(client, workload.link().with_loss(loss));
        }
        let mut next = [game.session.server().world().tick().next_multiple_of(3); 8];
        for _ in 0..2 * MINUTE {
            game.tick(|_, _| {}, |work| work());
            for (index, (client, next)) in game.session.clients().zip(&mut next).enumerate() {
                while *next <= client.confirmed().tick() {
                    applied.insert((index, *next), game.session.server().world().tick());
                    *next += 3;
                }
            }
        }
        applied
    };
    let (without, with) = (applied(0.0), applied(loss));
    let delays: Vec<_> = without
        .iter()
        .filter_map(|(frame, then)| Some(with.get(frame)?.saturating_sub(*then)))
        .collect();
    assert!(delays.len() > 19_000);
    let share = delays.iter().filter(|&&ticks| ticks <= 6).count() as f64 / delays.len() as f64;
    println!("{workload:?}, {loss} lost: {share:.4} of frames were at most 100 ms later");
    share
}

#[test]
fn frames_are_seldom_over_100_ms_later_than_without_loss() {
    assert!(timely_share::<Boat>(Workload::Lossy, 128, 0.05) >= 0.99);
}

#[test]
fn half_the_parity_is_enough_under_light_loss() {
    assert!(timely_share::<Boat>(Workload::Cruise, 128, 0.02) >= 0.99);
    assert!(timely_share::<Boat>(Workload::Racers, 128, 0.02) >= 0.99);
    assert!(timely_share::<Shooter<CoarseAim<10>>>(Workload::Shooter, 16, 0.02) >= 0.99);
}

/// A jump is a move of over a metre, a quarter of a boat, from one drawn frame to the next at 60 a second.
#[test]
fn no_boat_in_the_picture_jumps() {
    let mut game = start::<Boat>(Workload::Lossy, 128, 1);
    let mut drawn = [const { BTreeMap::new() }; 4];
    let mut longest = 0.0_f32;
    let mut moves = 0;
    for _ in 0..MINUTE {
        let draw = |index: usize, client: &mut Client<Stick>| {
            let Some(drawn) = drawn.get_mut(index) else { return };
            let view = client.view();
            for (actor, boat) in view.iter::<Boat>() {
                let Some(before) = drawn.insert(actor, boat.at) else { continue };
                let [x, y] = view.offset(before, boat.at);
                longest = longest.max(x.hypot(y));
                moves += 1;
            }
        };
        game.tick(draw, |work| work());
    }
    println!("the longest of {moves} moves was {longest:.2} m");
    assert!(moves > 400_000 && (Boat::TOP_SPEED / 60.0..1.0).contains(&longest));
}
