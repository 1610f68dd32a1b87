//! Contracts, coins, talk, and the bots that deliver.

use std::{sync::Arc, time::Duration};

use boatgame_rules::*;
use glam::Vec2;
use wakeline::{
    ActorId, Client, PlayerId, PlayerKey, Point, Server, ServerConfig, Simulation, Stick,
    sim::{Link, Session},
};

/// These tests find their way by the first generator's plain coasts and open lanes.
fn first() -> Setup {
    Setup { generator: Generator::First, ..Setup::default() }
}

struct Trader {
    game: Simulation<Controls>,
    player: PlayerId,
    boat: ActorId,
    home: Island,
}

impl Trader {
    fn moored() -> Self {
        let mut game = Simulation::new(rules(first()), 1).unwrap();
        let player = game.join("Ada");
        let home = Terrain::new(1, Generator::First).nearest_island(Point::ORIGIN);
        let mut trader = Self { boat: game.world().actor_of(player).unwrap(), game, player, home };
        trader.go(trader.home.mooring());
        trader
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.game.tick();
        }
    }

    fn go(&mut self, at: Point) {
        self.game.world_mut().insert(self.boat, Boat { at, ..Boat::default() });
        self.run(12);
    }

    fn trade(&mut self, trade: Trade) {
        self.game.command(self.player, &trade).unwrap();
        self.run(1);
    }

    fn offers(&self) -> Vec<Contract> {
        open_offers(self.game.world(), 1, self.game.world().tick(), self.boat).unwrap()
    }

    fn get<T: wakeline::Element>(&self) -> T {
        self.game.world().get::<T>(self.boat).unwrap().clone()
    }
}

fn destination(contract: Contract) -> Point {
    Terrain::new(1, Generator::First).island_in(contract.to).unwrap().mooring()
}

#[test]
fn a_delivery_pays_once_by_distance_and_time_and_only_at_its_own_dock() {
    let pay_after = |ticks| {
        let mut trader = Trader::moored();
        let [first, second, _] = trader.offers()[..] else { panic!() };
        for offer in [first, first, second] {
            trader.trade(Trade::Load(offer.to));
        }
        assert_eq!(trader.get::<Cargo>().0.len(), 1, "a new boat has room for one");
        trader.go(destination(second));
        trader.run(ticks);
        assert_eq!(trader.get::<Purse>(), Purse::default());
        trader.go(destination(first));
        let paid = trader.get::<Purse>();
        trader.run(120);
        assert!(paid == trader.get() && paid.deliveries == 1 && trader.get::<Cargo>().0.is_empty());
        let metres = destination(first).distance(trader.home.mooring());
        assert!((metres / 15.0..metres / 9.0).contains(&first.fee.into()));
        f64::from(paid.coins) / f64::from(first.fee)
    };
    assert!(
        pay_after(0) > 1.95 && (1.3..1.9).contains(&pay_after(1800)) && pay_after(36_000) == 1.0
    );
}

#[test]
fn nothing_is_loaded_or_bought_at_sea_at_speed_or_without_the_coins() {
    let mut trader = Trader::moored();
    let offer = trader.offers()[0];
    for trade in [Trade::Motor, Trade::Hold, Trade::Load(trader.home.region())] {
        trader.trade(trade);
    }
    trader.game.world_mut().get_mut::<Purse>(trader.boat).unwrap().coins = 5000;
    trader.game.world_mut().get_mut::<Boat>(trader.boat).unwrap().velocity = Vec2::X * 9.0;
    trader.trade(Trade::Load(offer.to));
    trader.go(Point::ORIGIN);
    for trade in [Trade::Motor, Trade::Load(offer.to)] {
        trader.trade(trade);
    }
    assert_eq!(
        (trader.get(), trader.get(), trader.get::<Purse>().coins),
        (Rig::default(), Cargo::default(), 5000)
    );
}

#[test]
fn coins_buy_speed_room_and_colour_up_to_the_best() {
    let mut trader = Trader::moored();
    trader.game.world_mut().get_mut::<Purse>(trader.boat).unwrap().coins = 5000;
    let colour = (trader.get::<Captain>().colour + 1) % 8;
    for _ in 0..6 {
        for trade in [Trade::Motor, Trade::Hold, Trade::Paint(colour)] {
            trader.trade(trade);
        }
    }
    assert_eq!(
        (trader.get(), trader.get::<Captain>().colour),
        (Rig { motor: 4, hold: 2, ..Rig::default() }, colour)
    );
    assert_eq!(trader.get::<Purse>().coins, 5000 - 1210 - 530 - 25);
    for offer in trader.offers() {
        trader.trade(Trade::Load(offer.to));
    }
    assert_eq!(trader.get::<Cargo>().0.len(), 3);
    trader.go(Point::ORIGIN);
    trader
        .game
        .world_mut()
        .set_input(trader.boat, Controls { stick: Stick::new(0.0, 1.0), ..Controls::default() });
    trader.run(900);
    assert!(trader.get::<Boat>().velocity.x > 1.45 * Boat::TOP_SPEED);
}

#[test]
fn a_sunk_boats_cargo_floats_until_one_boat_takes_it_or_it_sinks_too() {
    for is_found in [true, false] {
        let mut trader = Trader::moored();
        trader.trade(Trade::Load(trader.offers()[0].to));
        let cargo = trader.get::<Cargo>();
        trader.go(Point::ORIGIN);
        trader.game.world_mut().get_mut::<Health>(trader.boat).unwrap().points = 0;
        trader.game.world_mut().wake(trader.boat);
        trader.run(300);
        let (_, (_, &Prop { at, .. })) =
            trader.game.world().query::<(&Flotsam, &Prop)>().next().unwrap();
        assert!(
            trader.get::<Cargo>().0.is_empty()
                && at.point.distance(Point::ORIGIN) < 15.0
                && at.z.abs() < 0.3
        );
        for side in [-3.0, 3.0].into_iter().filter(|_| is_found) {
            let player = trader.game.join("");
            let boat = trader.game.world().actor_of(player).unwrap();
            trader
                .game
                .world_mut()
                .insert(boat, Boat { at: at.point + [side, 0.0], ..Boat::default() });
        }
        trader.run(if is_found { 12 } else { 18_000 });
        let world = trader.game.world();
        assert_eq!(
            world.iter::<Cargo>().filter(|(_, it)| **it == cargo).count(),
            usize::from(is_found)
        );
        assert_eq!(world.iter::<Flotsam>().count(), 0);
    }
}

fn session(players: u8) -> Session<Controls> {
    let server = Server::new(rules(first()), ServerConfig::default().with_seed(1)).unwrap();
    let mut session = Session::new(server, Link::new(Duration::from_millis(150)).with_loss(0.05));
    for player in 0..players {
        join(&mut session, player);
    }
    wait(&mut session, 2);
    session
}

fn join(session: &mut Session<Controls>, player: u8) -> usize {
    let mut client = Client::new(rules(first()), &format!("P{player}")).unwrap();
    client.set_key(PlayerKey([player; 16]));
    session.join(client)
}

fn wait(session: &mut Session<Controls>, seconds: u64) {
    session.run(Duration::from_secs(seconds), |_, _| Controls::default());
}

#[test]
fn a_delivery_during_a_dropped_connection_pays_once_across_the_reconnect() {
    let mut session = session(1);
    let home = Terrain::new(1, Generator::First).nearest_island(Point::ORIGIN);
    let go = |session: &mut Session<Controls>, at| {
        for (_, boat) in session.server_mut().world_mut().iter_mut::<Boat>() {
            boat.at = at;
        }
        wait(session, 2);
    };
    go(&mut session, home.mooring());
    let offer = offers(&Terrain::new(1, Generator::First), &home, 0, 0)[0];
    session.client_mut(0).command(&Trade::Load(offer.to)).unwrap();
    wait(&mut session, 1);
    session.freeze(0, Duration::from_secs(1000));
    go(&mut session, destination(offer));
    let again = join(&mut session, 0);
    wait(&mut session, 3);
    let view = session.client(again).confirmed();
    let purse = *view.get::<Purse>(view.me().unwrap()).unwrap();
    assert!(
        purse.deliveries == 1
            && purse.coins <= 2 * u32::from(offer.fee)
            && view.iter::<Cargo>().all(|(_, it)| it.0.is_empty())
    );
}

#[test]
fn chat_is_plain_text_a_flood_is_refused_and_the_standings_rank_everyone() {
    let mut session = session(2);
    for _ in 0..50 {
        session.client_mut(0).send(&Talk::Say("\u{1b}[2J<b>'; DROP TABLE--\n".into())).unwrap();
    }
    for ((_, purse), earned) in session.server_mut().world_mut().iter_mut::<Purse>().zip(5..) {
        purse.earned = earned;
    }
    wait(&mut session, 2);
    for _ in 0..20 {
        session.client_mut(1).send(&Talk::Standings).unwrap();
    }
    session.client_mut(1).send(&Talk::Say("hello".into())).unwrap();
    wait(&mut session, 3);
    let heard = session.client_mut(1).take_messages::<Chat>();
    assert_eq!(
        heard[0],
        Chat { name: Some("P0".into()), text: "[2J<b>'; DROP TABLE--".into(), is_for_crew: false }
    );
    assert_eq!(
        (heard.len(), &*heard[4].text, session.client_mut(0).take_messages::<Notice>().len()),
        (5, "hello", 46)
    );
    let standings = session.client_mut(1).take_messages::<Standings>();
    let earned = standings[0].list.iter().map(|it| (it.place, it.purse.unwrap().earned));
    assert!(standings.len() == 2 && standings[0].total == 2 && earned.eq([(1, 6), (2, 5)]));
}

#[test]
fn two_servers_from_one_set_of_rules_share_no_records_bans_saves_or_limits_on_chat() {
    let rules = rules(Setup { load_world: Some(Arc::new(Records::default)), ..first() });
    let [mut first, mut second] = [(); 2].map(|()| {
        let server = Server::new(rules.clone(), ServerConfig::default().with_seed(1)).unwrap();
        Session::new(server, Link::new(Duration::from_millis(50)))
    });
    let burst_of_chat_heard = |session: &mut Session<Controls>| {
        join(session, 0);
        wait(session, 1);
        for _ in 0..4 {
            session.client_mut(0).send(&Talk::Say("hello".into())).unwrap();
        }
        wait(session, 1);
        session.client_mut(0).take_messages::<Chat>().len()
    };
    let unsaved = |session: &Session<Controls>| {
        session.server().world().resource::<Archive>().queue().take_changes().1
    };

    assert_eq!(burst_of_chat_heard(&mut first), 4);
    let world = first.server_mut().world_mut();
    for (_, purse) in world.iter_mut::<Purse>() {
        purse.coins = 99;
    }
    assert_eq!(run_command(world, "ban P0"), ["\"P0\" was banned."]);
    wait(&mut first, 1);
    assert_eq!(unsaved(&second), Records::default());
    assert_eq!(unsaved(&first).bans.unwrap().len(), 1);

    // The same player, at the same ticks, is new to the second server.
    assert_eq!(burst_of_chat_heard(&mut second), 4);
    let purses = second.server().world().iter::<Purse>().map(|(_, purse)| purse.coins);
    assert_eq!(Vec::from_iter(purses), [0]);
}

#[test]
fn on_twenty_seeds_every_bot_delivers_within_ten_minutes() {
    let mut slowest = 0;
    let generators = [Generator::First, Generator::Second];
    for (seed, generator) in (0..20).flat_map(|seed| generators.map(|it| (seed, it))) {
        let mut game =
            Simulation::new(rules(Setup { bots: 12, generator, ..first() }), seed).unwrap();
        while game.world().iter::<Purse>().any(|(_, purse)| purse.deliveries < 2) {
            assert!(game.world().tick() < 600 * TICK_RATE, "with seed {seed} of {generator:?}");
            for _ in 0..60 {
                game.tick();
            }
        }
        slowest = slowest.max(game.world().tick() / TICK_RATE);
    }
    println!("each had delivered twice after {slowest} s at most");
}

#[test]
fn a_bot_steers_around_a_boat_in_its_way() {
    let mut game = Simulation::new(rules(Setup { bots: 2, ..first() }), 1).unwrap();
    let mut nearest = f32::MAX;
    let [a, b] = game.world().actors_with::<Sailor>()[..] else { panic!() };
    let island = Terrain::new(1, Generator::First).nearest_island(Point::ORIGIN);
    let outward = island.dock().outward;
    let bearing = |way: Vec2| wakeline::math::atan2(way.y, way.x);
    game.world_mut().insert(
        a,
        Boat {
            at: island.mooring() + outward * 110.0,
            heading: bearing(-outward),
            ..Boat::default()
        },
    );
    game.world_mut().insert(b, Boat { at: island.mooring() + outward * 50.0, ..Boat::default() });
    game.world_mut().remove::<Sailor>(b);
    for _ in 0..1200 {
        game.tick();
        let [a, b] = [a, b].map(|boat| game.world().get::<Boat>(boat).unwrap().at);
        nearest = nearest.min(a.distance(b));
    }
    assert!((2.0 * Boat::RADIUS + 0.5..20.0).contains(&nearest), "{nearest}");
}

#[test]
fn memory_stays_flat_over_a_voyage_of_100_km() {
    let mut voyage = None;
    let mut bytes = 0;
    let mut levels = Vec::with_capacity(10);
    for leg in 1..=10 {
        let heap = allocation_counter::measure(|| {
            let session = voyage.get_or_insert_with(|| {
                let mut session = session(1);
                // Islands keep clear of the x axis.
                for (_, boat) in session.server_mut().world_mut().iter_mut::<Boat>() {
                    *boat = Boat::default();
                }
                for (_, rig) in session.server_mut().world_mut().iter_mut::<Rig>() {
                    rig.motor = 4;
                }
                session
            });
            while session
                .server()
                .world()
                .iter::<Boat>()
                .all(|(_, boat)| boat.at.x() < f64::from(leg) * 10_000.0)
            {
                assert!(session.now().as_secs() < 6000);
                session.run(Duration::from_secs(1), |_, _| Controls {
                    stick: Stick::new(0.0, 1.0),
                    ..Controls::default()
                });
            }
        });
        bytes += heap.bytes_current;
        levels.push(bytes / 1024);
    }
    println!("KiB after each 10 km: {levels:?}");
    assert!(
        levels[9] < levels[2] * 11 / 10 && voyage.unwrap().audit().mismatches == 0,
        "{levels:?}"
    );
}
