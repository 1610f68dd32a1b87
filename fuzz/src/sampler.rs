//! A tiny game that is quick to play, and has secrets, commands, messages, ground, a crowd and a reset.

use boatgame_rules::Button;
use wakeline::{
    Group, Input, Interact, PeerId, PlayerId, Point, Referee, Rules, ServerConfig, Step, Stick,
    Wire,
    ground::{Ground, Site},
    input::{Aim, Buttons, CoarseAim, Private},
    wire::{BitWriter, Value},
};

use crate::{Saboteur, duel::Duel};

const TICKS: u64 = 48;
const DRONES: usize = 20;

#[derive(Wire, Input, Clone, Default)]
struct Hands {
    stick: Stick,
    aim: Option<Aim>,
    card: Private<u8>,
    look: CoarseAim<10>,
    buttons: Buttons<Button>,
    order: Order,
}

/// With it the input has every sort of axis.
#[derive(Wire, Clone, Default)]
enum Order {
    #[default]
    Wait,
    Go(Point, i32, u64),
    Say(String),
}

impl Input for Order {}

#[derive(Wire, Clone, Default)]
struct Body(#[wire(position)] Point, Option<Aim>);

#[derive(Wire, Clone, Default)]
struct Kite(#[wire(position)] Point);

#[derive(Wire, Clone, Default)]
struct Purse(Vec<u32>);

#[derive(Wire, Clone, Default)]
struct Plan(String);

#[derive(Wire, Clone, Default)]
struct Round(u64);

#[derive(Wire, Clone, Default)]
struct Paint(Vec<u8>);

impl Ground for Paint {
    type Edit = u8;

    fn apply(&mut self, coat: &u8, _: &Site) -> bool {
        self.0.push(*coat);
        true
    }
}

fn buy(world: &mut Interact<Hands>, player: PlayerId, price: u32) -> Option<()> {
    let buyer = world.actor_of(player)?;
    let at = world.get::<Body>(buyer)?.0;
    world.get_mut::<Purse>(buyer)?.0.push(price);
    world.spawn_from(buyer, Kite(at));
    world.effect(buyer, &1_u8);
    world.edit_ground_from::<Paint>(buyer, at, 1.0, &3).ok()
}

fn meddle(world: &mut Referee<Hands>) {
    for (index, body) in world.actors_with::<Body>().into_iter().enumerate() {
        let bits = world.random().bits();
        world.set_input(body, Hands { stick: Stick::from_byte(bits as u8), ..Hands::default() });
        if index < DRONES && (12..30).contains(&world.tick()) {
            world
                .get_mut::<Body>(body)
                .into_iter()
                .for_each(|body| body.1 = Some(Aim::new(bits as u8 as f32, 0.0)));
        }
    }
    match world.tick() {
        20 => world.actors_with::<Kite>().into_iter().for_each(|kite| _ = world.destroy(kite)),
        21 => world.global_mut::<Round>().0 += 1,
        40 => world.reset(2, |_| {}),
        _ => {}
    }
}

fn rules() -> Rules<Hands> {
    Rules::new("sampler", 1)
        .tick_rate(20, 2)
        .grid(8.0, 1)
        .ground::<Paint>(4.0, 2.0)
        .component(|body: &mut Body, step: &Step<Hands>| body.0 += step.input().stick.direction())
        .container::<Kite>()
        .shown_late::<Kite>()
        .container::<Purse>()
        .owner_only::<Purse>()
        .container::<Plan>()
        .group_only::<Plan>()
        .global::<Round>()
        .message::<u8>()
        .unreliable_message::<u16>()
        .on_message(|world, _, ping: u16| world.send_to_all(&ping))
        .on_message(|world, player, parcel: Vec<u8>| world.send_to(player, &parcel))
        .command(buy)
        .referee(meddle)
        .on_start(|world| {
            (0..DRONES).for_each(|_| _ = world.spawn(Body(Point::new(4.0, 4.0), None)));
            world.edit_ground::<Paint>(Point::ORIGIN, 1.0, &1)
        })
        .on_join(|world, player| {
            let body = world.spawn_for(player, Body::default());
            world.insert(body, Purse::default());
            world.insert(body, Plan("north".into()));
            world.set_group(body, Some(Group(1)));
            world.set_player_group(player, Some(Group(1)));
        })
}

fn start(saboteurs: [Saboteur; 2]) -> Duel<Hands> {
    // The least budget makes a crowd of the drones.
    Duel::new(rules(), ServerConfig::default().with_bytes_per_second(0), saboteurs)
}

fn tick(duel: &mut Duel<Hands>, number: u64) {
    let client = &mut duel.client;
    match (number % 12, client.view().me()) {
        (3, _) => _ = client.command(&5_u32),
        (5, _) => _ = client.send(&vec![1_u8; 20 * number as usize]),
        (7, _) => _ = client.send(&2_u16),
        (9, Some(me)) => {
            _ = (client.inspect(me), client.edit(me, "Plan", Some(0), &Value::Text("south".into())))
        }
        _ => {
            _ = (
                client.take_messages::<u8>(),
                client.take_messages::<u16>(),
                client.take_messages::<Vec<u8>>(),
            )
        }
    }
    let mut buttons = Buttons::default();
    buttons.update(Button::from_bits_truncate(number as u8 & 0b1010));
    duel.tick(Hands {
        stick: Stick::new(1.0, 0.0),
        aim: Some(Aim::new(number as f32, 0.0)),
        card: Private::new(9),
        look: CoarseAim::with_exact(Aim::new(number as f32 / 9.0, 0.1)),
        buttons,
        order: match number % 5 {
            0 => Order::Wait,
            1 => Order::Say("ho".repeat(number as usize)),
            _ => Order::Go(Point::new(number as f64, 1.0), -3, number),
        },
    });
}

pub(crate) fn play(saboteurs: [Saboteur; 2]) {
    let mut duel = start(saboteurs);
    for number in 0..TICKS {
        if number == 34 {
            // A pause and a new address have the client resume.
            (duel.peer, duel.now) = (PeerId(1), duel.now + std::time::Duration::from_secs(1));
        }
        tick(&mut duel, number);
    }
}

/// Gives a client that has joined these as its next frames, each in a sound datagram.
pub fn feed_frames(frames: &[Vec<u8>]) {
    let mut duel = start(Default::default());
    (0..8).for_each(|number| tick(&mut duel, number));
    // Far enough ahead of the honest segments, which a restart skips.
    const FIRST: u64 = 1000;
    let mut datagram = BitWriter::new();
    [(0b0111, 4), (0, 1), (FIRST, 14)]
        .into_iter()
        .for_each(|(value, bits)| datagram.write_bits(value, bits));
    duel.client.receive(duel.now, datagram.finish());
    for (number, frame) in (FIRST..).zip(frames) {
        datagram.clear();
        [(0, 2), (number, 14), (0, 1)]
            .into_iter()
            .for_each(|(value, bits)| datagram.write_bits(value, bits));
        datagram.write_bytes(frame);
        duel.now += duel.server.tick_duration();
        duel.client.receive(duel.now, datagram.finish());
        duel.client.update(duel.now, Hands::default());
        duel.client.view();
    }
}
