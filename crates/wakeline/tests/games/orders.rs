//! Inputs that say "move there" and "attack that", and what the server does with those that lie.

use std::time::Duration;

use wakeline::{
    Carrier, Client, Input, NetId, PeerId, Point, Point3, Rules, Server, ServerConfig, Step, Wire,
    input::Private,
    wire::{BitReader, BitWriter, DecodeError, Schema},
};

use crate::party::Party;

#[derive(Wire, Clone, Debug, Default, PartialEq)]
enum Spell {
    #[default]
    None,
    Curse(NetId, f64),
}

impl Input for Spell {}

#[derive(Wire, Input, Clone, Debug, Default, PartialEq)]
struct Orders {
    pace: f32,
    go_to: Option<Point>,
    look_at: Point3,
    attack: Option<NetId>,
    selected: [Option<NetId>; 20],
    sliders: [f32; 30],
    spell: Spell,
    marked: Private<Option<NetId>>,
}

#[derive(Wire, Clone, Default)]
struct Hero(#[wire(position)] Point);

fn rules() -> Rules<Orders> {
    Rules::new("orders", 1)
        .view_distance(40.0)
        .owning()
        .component(|hero: &mut Hero, step: &Step<Orders>| {
            let Orders { pace, go_to, .. } = *step.input();
            let way = go_to.map_or([0.0; 2], |goal| goal - hero.0);
            hero.0 += way.map(|axis| axis.clamp(-pace.abs(), pace.abs()));
        })
        .on_join(|world, player| world.spawn_for(player, Hero::default()))
}

#[test]
fn floats_points_ids_options_and_arrays_arrive_as_they_were_given() {
    let mut party = Party::new(rules(), 2);
    let [me, other] = [0, 1].map(|it| party.actor(it));
    let (id, goal) = (party.world().net_id(other), Point::new(-7.5, 12.25));
    let orders = Orders {
        pace: 0.25,
        go_to: Some(goal),
        look_at: Point3::new(1.0, -2.0, 3e6),
        attack: id,
        selected: [id; 20],
        sliders: [-0.1; 30],
        spell: Spell::Curse(id.unwrap(), 1e300),
        marked: Private::new(id),
    };
    party.inputs[0] = orders.clone();
    party.run(1500);
    assert_eq!(party.world().input(me), orders);
    assert_eq!(party.shown::<Hero>(1, me).unwrap().0, goal);
    assert_eq!(party.client(0).stats().mispredictions, 0);
    party.assert_exact();
}

#[test]
fn an_id_counts_only_while_its_player_sees_or_owns_the_actor() {
    let mut party = Party::new(rules(), 1);
    let (me, player) = (party.actor(0), party.player(0));
    let prey = party.world().spawn(Hero(Point::new(500.0, 0.0)));
    let id = party.world().net_id(prey);
    party.inputs[0] = Orders {
        attack: id,
        selected: [id; 20],
        spell: Spell::Curse(id.unwrap(), 1.0),
        marked: Private::new(id),
        ..Orders::default()
    };
    let assert_names = |party: &mut Party<Orders>, expected| {
        party.run(500);
        let (orders, world) = (party.world().input(me), party.world());
        let Spell::Curse(cursed, 1.0) = orders.spell else { panic!("the rest must stay") };
        let ids = [orders.attack, orders.selected[19], Some(cursed), world.reveal(&orders.marked)];
        assert_eq!(ids.map(|id| world.resolve(id.unwrap())), [expected; 4]);
    };
    assert_names(&mut party, None);
    party.world().insert(prey, Hero(Point::new(5.0, 0.0)));
    assert_names(&mut party, Some(prey));
    party.world().insert(prey, Hero(Point::new(500.0, 0.0)));
    assert_names(&mut party, None);
    party.world().set_owner(prey, Some(player));
    assert_names(&mut party, Some(prey));
    party.assert_exact();
}

#[test]
fn an_honest_client_predicts_with_the_zero_that_the_server_puts_for_a_nan() {
    let mut party = Party::new(rules(), 1);
    let me = party.actor(0);
    let (go_to, sliders) = (Some(Point::new(9.0, 9.0)), [f32::NEG_INFINITY; 30]);
    party.inputs[0] = Orders { pace: f32::NAN, go_to, sliders, ..Orders::default() };
    party.watch(500, |party| assert_eq!(party.shown::<Hero>(0, me).unwrap().0, Point::ORIGIN));
    assert_eq!(party.world().input(me), Orders { go_to, ..Orders::default() });
}

/// It passes for an `f32`, and no client can clean it.
#[derive(Clone, Default)]
struct Forged(u32);

impl Wire for Forged {
    fn encode(&self, writer: &mut BitWriter) {
        writer.write_bits(self.0.into(), 32);
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self(reader.read_bits(32)? as u32))
    }

    fn schema() -> Schema {
        f32::schema()
    }
}

impl Input for Forged {}

struct Pipe(Vec<Vec<u8>>);

impl Carrier for Pipe {
    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        self.0.push(datagram.into());
    }
}

#[test]
fn the_server_cleans_the_floats_of_a_client_that_does_not() {
    let rules = Rules::<f32>::new("forge", 1).container::<Hero>();
    let rules = rules.on_join(|world, player| world.spawn_for(player, Hero::default()));
    let mut server = Server::new(rules, ServerConfig::default()).unwrap();
    let mut client = Client::new(Rules::new("forge", 1).container::<Hero>(), "").unwrap();
    let (mut pipe, mut now) = (Pipe(Vec::new()), Duration::ZERO);
    for (sent, applied) in [(1.5, 1.5), (f32::NAN, 0.0), (-2.0, -2.0), (f32::INFINITY, 0.0)] {
        for _ in 0..60 {
            now += server.tick_duration();
            pipe.0.drain(..).for_each(|datagram| client.receive(now, &datagram));
            client.update(now, Forged(sent.to_bits()));
            while let Some(datagram) = client.transmit() {
                server.receive(now, PeerId(0), datagram);
            }
            server.tick(now, &mut pipe);
        }
        assert_eq!(server.world().input(server.world().actors_with::<Hero>()[0]), applied);
    }
}
