//! The game whose bytes are pinned. No other test uses it, so that only a change to the protocol changes them.

use std::sync::atomic::{AtomicU32, Ordering};

use wakeline::{
    Client, Group, Input, Interact, Owner, PlayerId, Point, Random, Referee, Rules, Step, Stick,
    Wire,
    ground::{Ground, Site},
    input::{Aim, Buttons, Private},
    wire::Value,
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Tag: u8 { const LOCAL = 1; const SLOW = 2; }
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Button: u8 { const FIRE = 1; const DIG = 2; }
}

#[derive(Wire, Input, Clone, Debug, Default)]
pub struct Controls {
    stick: Stick,
    aim: Aim,
    buttons: Buttons<Button>,
    wish: Private<Stick>,
}

#[derive(Wire, Clone, Default)]
pub struct Runner {
    #[wire(position)]
    pub at: Point,
    depth: u32,
}

#[derive(Wire, Clone)]
pub struct Arrow {
    #[wire(position)]
    pub at: Point,
    lag: u32,
    ticks_left: u8,
}

#[derive(Wire, Clone)]
pub struct Stone(#[wire(position)] pub Point);

#[derive(Wire, Clone)]
struct Pack(Vec<u8>);

#[derive(Wire, Clone, Default)]
struct Stamina(u32);

#[derive(Wire, Clone)]
struct Plan(u16);

#[derive(Wire, Clone, Default)]
struct Weather {
    #[wire(range = -4.0..=4.0, step = 0.01)]
    wind: f32,
    hits: u32,
}

#[derive(Wire, Clone, Default)]
struct Soil(Vec<u8>);

impl Ground for Soil {
    type Edit = u8;

    fn apply(&mut self, &depth: &u8, site: &Site) -> bool {
        let mut random = Random::new(depth.into()).keyed(site.cell.x as u64);
        self.0.resize_with(300, || random.bits() as u8);
        self.0[0] = self.0[0].wrapping_mul(3).wrapping_add(depth);
        true
    }
}

#[derive(Wire)]
pub struct Sound(pub u8);

#[derive(Wire)]
pub struct Letter(pub Vec<u8>);

#[derive(Wire)]
pub struct Wave(pub u8);

#[derive(Wire)]
struct Build(u8);

fn run(runner: &mut Runner, step: &Step<Controls>) {
    let speed = if step.tags::<Tag>().contains(Tag::SLOW) { 6.0 } else { 12.0 };
    let [x, y] = step.input().stick.direction().map(|axis| axis * speed);
    runner.at += [x + step.global::<Weather>().wind, y].map(|axis| axis * step.dt());
    // Now and then it reads beyond its reach.
    let ahead = if step.random().chance(0.002) { 12.0 } else { 0.0 };
    let soil = step.ground::<Soil>().at(runner.at + [ahead, 0.0]);
    runner.depth = runner.depth.wrapping_add(soil.map_or(0, |soil| soil.0[0].into()));
    if step.input().stick == Stick::NEUTRAL && step.random().chance(0.01) {
        step.sleep();
    }
}

fn fly(arrow: &mut Arrow, step: &Step<Controls>) {
    arrow.at += [0.0, 1.0];
    arrow.ticks_left = arrow.ticks_left.saturating_sub(1);
    if arrow.ticks_left == 10 {
        step.effect(&Sound(0));
    }
}

fn tire(stamina: &mut Stamina, step: &Step<Controls>) {
    stamina.0 = (stamina.0 * 3 + u32::from(step.input().stick.to_byte())) % 1000;
}

fn act(world: &mut Interact<Controls>) {
    for actor in world.awake_where(|_: &Runner| true) {
        let (at, input) = (world.get::<Runner>(actor).unwrap().at, world.input(actor));
        if input.buttons.pressed().contains(Button::FIRE) {
            world.effect(actor, &Sound(1));
            world.spawn_from(actor, Arrow { at, lag: world.lag(actor), ticks_left: 20 });
        }
        if input.buttons.pressed().contains(Button::DIG) {
            let depth = world.reveal(&input.wish).to_byte();
            world.edit_ground_from::<Soil>(actor, at, 1.0, &depth).unwrap();
        }
    }
    for actor in world.awake_where(|arrow: &Arrow| arrow.ticks_left == 0) {
        let Arrow { at, lag, .. } = *world.get(actor).unwrap();
        for target in world.near::<Runner>(at, 8.0) {
            if world.rewound::<Runner>(target, lag).unwrap().at.distance(at) < 6.0 {
                world.defer(|world| world.global_mut::<Weather>().hits += 1);
            }
        }
        world.destroy(actor);
    }
    for pair in world.pairs::<Runner>(1.0) {
        world.get_mut::<Runner>(pair.b).unwrap().at += pair.offset.map(|axis| axis * 0.2);
    }
}

fn build(world: &mut Interact<Controls>, player: PlayerId, Build(far): Build) -> Option<()> {
    let builder = world.actor_of(player)?;
    let at = world.get::<Runner>(builder)?.at + [f32::from(far) / 16.0, 0.0];
    world.spawn_from(builder, Stone(at)).map(drop)
}

/// Does one of everything that a Referee can do.
fn meddle(world: &mut Referee<Controls>) -> Option<()> {
    let (runners, stones) = (world.actors_with::<Runner>(), world.actors_with::<Stone>());
    let players: Vec<_> = world.players().collect();
    let random = world.random();
    let runner = *runners.get(random.below(runners.len() as u32) as usize)?;
    let player = *players.get(random.below(players.len() as u32) as usize)?;
    let stone = stones.get(random.below(stones.len() as u32) as usize).copied();
    let at = Point::ORIGIN + [(); 2].map(|()| random.between(-50.0..50.0));
    let group = Some(Group(random.below(3))).filter(|group| group.0 > 0);
    let byte = random.bits() as u8;
    match random.below(60) {
        0 if byte < 16 => (0..150).for_each(|_| _ = world.spawn(Stone(at))),
        1 => _ = world.spawn(Runner { at, depth: 0 }),
        2 if world.player_of(runner).is_none() => _ = world.destroy(runner),
        3..=5 => _ = world.destroy(stone?),
        6 => world.get_mut::<Stone>(stone?)?.0 = at,
        7 => _ = world.insert(runner, Pack(vec![byte; usize::from(byte) * 6])),
        8 => _ = world.remove::<Pack>(runner),
        9 => world.tag(runner, Tag::SLOW),
        10 => world.untag(runner, Tag::SLOW),
        11 => world.get_mut::<Runner>(runner)?.at = at,
        12 => world.global_mut::<Weather>().wind = f32::from(byte) / 100.0 - 1.0,
        13 => world
            .set_input(runner, Controls { stick: Stick::from_byte(byte), ..Controls::default() }),
        14 => world.set_group(runner, group),
        15 => _ = world.insert(runner, Plan(byte.into())),
        16 => _ = world.insert(runner, Stamina(byte.into())),
        17 if byte < 40 => world.set_player_group(player, group),
        18 if byte < 40 => world.control(player, Some(runner)),
        19 if byte < 10 => world.control(player, None),
        20 => world.view_from(player, at),
        21 => world.sleep(runner),
        22 => world.wake(runner),
        23 => world.effect(runner, &Sound(2)),
        24 | 25 => world.edit_ground::<Soil>(at, 5.0, &byte).ok()?,
        26 => world.send_to(player, &Letter(vec![byte; usize::from(byte) * 8])).ok()?,
        27 => world.send_near(runner, 30.0, Owner::Excluded, &Wave(byte)).ok()?,
        28 => world.send_to_group(group?, &Letter(vec![byte])).ok()?,
        29 if byte < 80 => world.set_admin(player, byte < 60),
        30 if byte < 4 => world.kick(player, "unlucky"),
        31 if byte < 6 => world.reset(byte.into(), |_| {}),
        _ => {}
    }
    Some(())
}

pub fn rules() -> Rules<Controls> {
    Rules::new("golden", 1)
        .ground::<Soil>(4.0, 3.0)
        .tags(Tag::LOCAL)
        .controlled_tag(Tag::LOCAL)
        .component(run)
        .component(fly)
        .component(tire)
        .owner_only::<Stamina>()
        .container::<Stone>()
        .container::<Pack>()
        .container::<Plan>()
        .group_only::<Plan>()
        .global::<Weather>()
        .message::<Sound>()
        .unreliable_message::<Wave>()
        .on_message(|world, _, letter: Letter| world.send_to_all(&letter))
        .on_message(|world, player, wave: Wave| world.send_to(player, &wave))
        .command(build)
        .interact(act)
        .referee(meddle)
        .on_join(|world, player| {
            let at = Point::new(3.0 * world.players().len() as f64, 1.0);
            let runner = world.spawn_for(player, Runner { at, depth: 0 });
            world.insert(runner, Stamina(0));
        })
        .on_cell_wake(|world, cell| {
            let centre = world.space().unwrap().centre(cell);
            world.spawn(Stone(centre));
        })
        .on_cell_sleep(|world, cell| world.global_mut::<Weather>().hits += cell.x.unsigned_abs())
}

/// Adds so many restless runners that cells become crowds, and views narrow.
pub fn crowded(rules: Rules<Controls>, runners: u32) -> Rules<Controls> {
    rules
        .on_start(move |world| {
            for index in 0..runners {
                let x = if index < runners / 2 { 0.0 } else { f64::from(index % 4) * 16.0 - 32.0 };
                let at = Point::new(x + f64::from(index % 13), f64::from(index % 200) / 14.0);
                world.spawn(Runner { at, depth: 0 });
            }
        })
        .referee(|world| {
            // The crowds calm down for two seconds in every six.
            if world.tick() % 360 < 240 {
                for (_, runner) in world.iter_mut::<Runner>() {
                    runner.depth = runner.depth.wrapping_mul(2_654_435_761).wrapping_add(1);
                }
            }
        })
}

/// Adds a step that no client can repeat, so that checksums fail and views are healed.
pub fn unfaithful(rules: Rules<Controls>) -> Rules<Controls> {
    #[derive(Wire, Clone)]
    struct Lamp(u32);
    static CALLS: AtomicU32 = AtomicU32::new(0);

    let flicker = |lamp: &mut Lamp, step: &Step<Controls>| {
        if step.tick().is_multiple_of(200) {
            lamp.0 = CALLS.fetch_add(1, Ordering::Relaxed);
        }
    };
    rules.component(flicker).on_start(|world| world.spawn(Lamp(0)))
}

/// Everything that a player's client can do, at random.
pub fn play(random: &mut Random, held: &mut Controls, client: &mut Client<Controls>) -> Controls {
    let byte = random.bits() as u8;
    match random.below(300) {
        0 | 1 => _ = client.command(&Build(byte)),
        2 => _ = client.send(&Letter(vec![byte; usize::from(byte) * 8])),
        3 => _ = client.send(&Wave(byte)),
        4 => {
            if let Some(me) = client.confirmed().me() {
                _ = client.edit(me, "Runner", Some(1), &Value::Integer(byte.into()));
            }
        }
        5..=12 => held.stick = Stick::from_byte(byte),
        13..=16 => held.wish = Private::new(Stick::from_byte(byte)),
        17..=120 => held.aim = Aim::new(f32::from(byte) / 100.0, 0.1),
        _ => {}
    }
    let mut controls = held.clone();
    if random.chance(0.03) {
        controls.buttons.tap(if byte < 160 { Button::FIRE } else { Button::DIG });
    }
    controls
}
