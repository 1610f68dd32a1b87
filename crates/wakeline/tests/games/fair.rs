//! A funfair that uses owning, seats, viewpoints, riding, height, instances and hiding all at once, under storms. Its referee
//! changes any of them at random.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use wakeline::{
    ActorId, Client, Group, Input, Instance, Interact, Location, NetId, PlayerId, Point3, Random,
    Referee, Rotation, Rules, ServerConfig, Step, Stick, Viewpoint, Wire,
    ground::{Ground, Site},
    input::Buttons,
    math,
    sim::{Link, Trial},
};

use crate::party::{Party, ms};

const SEATS: usize = 2;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Button: u8 { const BOARD = 1; const THROW = 2; }
}

#[derive(Wire, Input, Clone, Default)]
struct Controls {
    stick: Stick,
    climb: f32,
    greet: Option<NetId>,
    buttons: Buttons<Button>,
}

#[derive(Wire, Clone, Default)]
struct Visitor {
    #[wire(position)]
    at: Point3,
    greeted: Option<NetId>,
}

#[derive(Wire, Clone, Default)]
struct Ride {
    #[wire(position)]
    at: Point3,
    #[wire(angle = 12)]
    heading: f32,
}

#[derive(Wire, Clone)]
struct Ball(#[wire(position)] Point3);

#[derive(Wire, Clone, Default)]
struct Hunger(u16);

#[derive(Wire, Clone)]
struct Password(u8);

#[derive(Wire, Clone)]
enum Sound {
    Step,
    Rumble,
    Bump,
}

/// How often a chunk has been trodden on.
#[derive(Wire, Clone, Default)]
struct Mud(u32);

impl Ground for Mud {
    type Edit = ();

    fn apply(&mut self, (): &(), _: &Site) -> bool {
        self.0 += 1;
        true
    }
}

fn confine(at: &mut Point3) {
    *at = Point3::new(
        at.x().clamp(-45.0, 45.0),
        at.y().clamp(-45.0, 45.0),
        at.z().clamp(-25.0, 25.0),
    );
}

fn stroll(me: &mut Visitor, step: &Step<Controls>) {
    let (input, speed) = (step.input(), if step.parent().is_some() { 1.0 } else { 9.0 });
    let [x, y] = input.stick.direction();
    me.at += [x, y, input.climb].map(|axis| axis * speed * step.dt());
    me.greeted = input.greet.or(me.greeted);
    confine(&mut me.at);
    if input.buttons.pressed().contains(Button::THROW) {
        step.effect(&Sound::Step);
    }
}

fn spin(ride: &mut Ride, step: &Step<Controls>) {
    let mud = step.ground::<Mud>().at(ride.at.flat()).map_or(0, |mud| mud.0 % 4);
    ride.heading += (0.5 + mud as f32 * 0.1) * step.dt();
    let [x, y] = math::direction(ride.heading).map(|axis| axis * 10.0 * step.dt());
    ride.at += [x, y, x];
    confine(&mut ride.at);
}

fn starve(hunger: &mut Hunger, step: &Step<Controls>) {
    hunger.0 = hunger.0.wrapping_add(1);
    if step.tick() % 100 == 0 {
        step.effect(&Sound::Rumble);
    }
}

fn interact(world: &mut Interact<Controls>) {
    for pair in world.pairs::<Visitor>(2.0) {
        assert_eq!(world.instance(pair.a), world.instance(pair.b));
        if world.tick() % 20 == 0 {
            world.get_mut::<Visitor>(pair.b).unwrap().at += [1.0, 0.0, pair.rise];
            world.effect(pair.a, &Sound::Bump);
        }
    }
    for visitor in world.actors_with::<Visitor>() {
        let (pressed, here) = (world.input(visitor).buttons.pressed(), world.locate(visitor));
        let Some(here) = here else { continue };
        if pressed.contains(Button::BOARD)
            && !world.detach(visitor)
            && let Some(&ride) = world.around::<Ride>(here, 20.0).first()
        {
            _ = world.attach(visitor, ride);
        }
        if pressed.contains(Button::THROW)
            && let Some(ball) = world.spawn_from(visitor, Ball(here.at))
            && world.parent(visitor).is_some()
        {
            _ = world.attach(ball, visitor);
        }
    }
}

fn anywhere(random: &mut Random) -> Location {
    let [x, y, z] = [40.0, 40.0, 20.0].map(|reach| random.between(-reach..reach).into());
    Location::new(Point3::new(x, y, z), random.below(4).checked_sub(2).map(Instance))
}

fn spawn<T: Clone + Send + Sync + 'static>(
    world: &mut Referee<Controls>,
    make: fn(Point3) -> T,
) -> ActorId {
    let Location { at, instance, .. } = anywhere(world.random());
    let actor = world.spawn(make(at));
    world.set_instance(actor, instance);
    world.insert(actor, Hunger::default());
    actor
}

fn pick<T: Copy>(random: &mut Random, all: &[T]) -> Option<T> {
    all.get(random.below(all.len().max(1) as u32) as usize).copied()
}

fn meddle(world: &mut Referee<Controls>) -> Option<()> {
    if world.actors_with::<Ride>().len() < 8 {
        spawn(world, |at| Ride { at, heading: 0.0 });
    }
    for ball in world.actors_with::<Ball>().into_iter().rev().skip(20) {
        world.destroy(ball);
    }
    world.random().chance(0.1).then_some(())?;
    let (mut actors, players) = (Vec::from_iter(world.actors()), Vec::from_iter(world.players()));
    actors.sort_by_key(|&actor| world.net_id(actor));
    let random = world.random();
    let (actor, other, player) =
        (pick(random, &actors)?, pick(random, &actors)?, pick(random, &players)?);
    let (place, seat, groups) = (
        anywhere(random),
        random.below(SEATS as u32) as usize,
        [(); 2].map(|()| Group(random.below(3))),
    );
    match random.below(15) {
        0 | 1 => _ = world.attach(actor, other),
        2 | 3 => _ = world.detach(actor),
        4 => world.set_instance(actor, place.instance),
        5 => world.set_owner(actor, Some(player).filter(|_| seat == 0)),
        6 => world
            .set_viewpoints(
                player,
                &[Viewpoint::Actor(actor), Viewpoint::At(place)]
                    [..seat + usize::from(place.instance.is_some())],
            )
            .unwrap(),
        7 => world.set_player_groups(player, &groups).unwrap(),
        8 => {
            world.insert(actor, Password(groups[1].0 as u8));
            world.set_group(actor, Some(groups[0]));
        }
        9 if world.get::<Visitor>(actor).is_some() => {
            world.control_seat(player, seat, Some(actor)).unwrap()
        }
        10 if world.actor_in_seat(player, seat).is_none() => {
            let visitor = spawn(world, |at| Visitor { at, greeted: None });
            world.control_seat(player, seat, Some(visitor)).unwrap();
        }
        11 if world.player_of(actor).is_none() => _ = world.destroy(actor),
        12 | 13 => world.edit_ground::<Mud>(world.locate(actor)?.at.flat(), 6.0, &()).unwrap(),
        14 if world.random().chance(0.05) => {
            let seed = world.tick();
            world.reset(seed, |_| {});
        }
        _ => {}
    }
    Some(())
}

fn rules() -> Rules<Controls> {
    Rules::new("fair", 1)
        .owning()
        .local_seats(SEATS)
        .attaching()
        .instances()
        .component(stroll)
        .component(spin)
        .rotation(
            |ride: &Ride| Rotation::from_heading(ride.heading),
            |ride, to| ride.heading = to.heading(),
        )
        .ground::<Mud>(2.0, 3.0)
        .container::<Ball>()
        .component(starve)
        .owner_only::<Hunger>()
        .container::<Password>()
        .group_only::<Password>()
        .message::<Sound>()
        .interact(interact)
        .referee(meddle)
        .on_join(|world, player| {
            for seat in 0..SEATS {
                let visitor = spawn(world, |at| Visitor { at, greeted: None });
                world.control_seat(player, seat, Some(visitor)).unwrap();
            }
        })
}

fn play(random: &mut Random, held: &mut Controls, client: &Client<Controls>) -> Controls {
    held.end_tick();
    if random.chance(0.03) {
        let view = client.confirmed();
        let mut ids = Vec::from_iter(view.actors().filter_map(|actor| view.net_id(actor)));
        ids.sort();
        held.stick = Stick::from_byte(random.bits() as u8);
        held.climb = pick(random, &[-1.0, 0.0, 0.7, f32::NAN]).unwrap();
        held.greet = pick(random, &ids);
    }
    for button in [Button::BOARD, Button::THROW] {
        if random.chance(0.01) {
            held.buttons.tap(button);
        }
    }
    held.clone()
}

/// It changes twice a second for each pair.
fn glimpses(world: &Referee<Controls>, player: PlayerId, actor: ActorId) -> bool {
    let (id, viewer) =
        (world.net_id(actor).unwrap().get(), world.players().position(|it| it == player));
    Random::new((world.tick() + 7 * id) / 30).keyed(id).keyed(viewer.unwrap() as u64).chance(0.6)
}

fn shape(seed: u64) -> Rules<Controls> {
    let rules = || match seed / 5 % 4 {
        1 => rules().hidden::<Visitor>(glimpses).hidden::<Password>(glimpses),
        3 => rules().hidden::<Ride>(glimpses).hidden::<Ball>(glimpses).hidden::<Password>(glimpses),
        _ => rules(),
    };
    match seed % 5 {
        0 => rules().grid(16.0, 1).layers(12.0, 1).shown_late::<Visitor>(),
        1 => rules(),
        2 => rules().grid(24.0, 1).layers(20.0, 0).shown_late::<Ride>().tick_rate(30, 1),
        3 => rules().grid(10.0, 2).wrap(4, 4).shown_late::<Ride>().shown_late::<Visitor>(),
        _ => rules().grid(20.0, 1),
    }
}

/// `.ci/full` sets `STORM_SEEDS` to many more.
fn seeds() -> Range<u64> {
    let number = |name, usual| std::env::var(name).map_or(usual, |it| it.parse::<u64>().unwrap());
    let first = number("STORM_FIRST_SEED", 0);
    first..first + number("STORM_SEEDS", 20)
}

#[test]
fn every_feature_at_once_stays_exact_through_storms() {
    let mut totals = [0; 4];
    // In 58 a visitor boards a hidden ride and leaves it within one frame.
    for seed in seeds().chain([58]) {
        let (mut random, mut held) = (Random::new(seed), BTreeMap::new());
        let trial = Trial::new(shape(seed)).with_duration(Duration::from_secs(25));
        let audit = trial.storm(seed, |index, client| {
            let [first, second]: &mut [Controls; SEATS] = held.entry(index).or_default();
            client.set_seat_input(1, play(&mut random, second, client)).unwrap();
            play(&mut random, first, client)
        });
        let audit = audit.unwrap_or_else(|failure| panic!("{failure}"));
        assert_eq!(audit.warnings, []);
        let counts = [
            audit.effects_checked,
            audit.spawns_matched,
            audit.rewinds_compared,
            audit.hidden_checked,
        ];
        totals = [0, 1, 2, 3].map(|it| totals[it] + counts[it]);
    }
    assert!(seeds().count() < 10 || !totals.contains(&0), "{totals:?}");
}

#[test]
fn every_feature_at_once_is_saved_and_replayed_through_storms() {
    for seed in seeds().step_by(3) {
        let (mut random, mut held) = (Random::new(seed), BTreeMap::new());
        let trial = Trial::new(shape(seed)).with_duration(Duration::from_secs(15));
        let audit = trial.check_saves(seed, move |index, client| {
            let [first, second]: &mut [Controls; SEATS] = held.entry(index).or_default();
            client.set_seat_input(1, play(&mut random, second, client)).unwrap();
            play(&mut random, first, client)
        });
        let audit = audit.unwrap_or_else(|failure| panic!("{failure}"));
        assert!(audit.reloads > 20 && audit.replayed_ticks > 500, "with seed {seed}");
    }
}

#[test]
fn every_feature_at_once_stays_exact_in_crowds_and_on_slow_links() {
    let shake = |world: &mut Referee<Controls>| {
        if world.tick() / 300 % 2 == 1 {
            let [x, y] = math::direction(world.tick() as f32);
            world.iter_mut::<Ride>().for_each(|(_, ride)| ride.at += [x, y, 0.0]);
            world.iter_mut::<Visitor>().for_each(|(_, visitor)| visitor.at += [y, x, 0.0]);
        }
    };
    let (mut loose, mut coarse) = (0, 0);
    for seed in seeds() {
        let budget = if seed % 2 == 0 { 2000 } else { 20_000 };
        let config = ServerConfig::default().with_seed(seed).with_bytes_per_second(budget);
        let mut party = Party::with_config(shape(seed).referee(shake), 4, config);
        party.session.set_link(0, Link::new(ms(150)).with_bandwidth(1500));
        party.session.set_link(1, Link::new(ms(150)).with_jitter(ms(40)).with_loss(0.1));
        let (mut random, mut seconds) = (Random::new(seed), <[Controls; 4]>::default());
        party.watch(30_000, |party| {
            for (index, second) in seconds.iter_mut().enumerate() {
                let client = party.session.client_mut(index);
                client.set_seat_input(1, play(&mut random, second, client)).unwrap();
                play(&mut random, &mut party.inputs[index], client);
                coarse += client.link().coarse_actors;
                let view = client.view();
                assert!(view.actors().all(|it| view.locate(it).is_some()), "with seed {seed}");
            }
            loose += party.session.server().stats().loose_actors;
        });
        party.assert_exact();
    }
    assert!(seeds().count() < 10 || loose > 0 && coarse > 0);
}
