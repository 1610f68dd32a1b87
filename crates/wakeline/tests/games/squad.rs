//! A strategy game. Players have no body: they own units, order them about, and see what those see.

use wakeline::{
    ActorId, Group, Interact, LimitError, Location, NetId, PlayerId, Point, Rules, ServerConfig,
    Simulation, Step, Viewpoint, Wire,
};

use crate::party::Party;

#[derive(Wire, Clone, Default)]
struct Unit {
    #[wire(position)]
    at: Point,
    goal: Point,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Ammo(u32);

#[derive(Wire, Clone, Debug, PartialEq)]
struct Fatigue(u32);

#[derive(Wire, Clone, Debug, PartialEq)]
struct Plan(u32);

#[derive(Wire, Clone)]
struct March(NetId, Point);

fn march(world: &mut Interact<()>, player: PlayerId, March(unit, goal): March) {
    match world.resolve(unit).filter(|&unit| world.owner(unit) == Some(player)) {
        Some(unit) => world.get_mut::<Unit>(unit).unwrap().goal = goal,
        None => world.refuse("that unit is not yours"),
    }
}

/// Each player's three units stand 5 m apart, and 10 m from the last player's.
fn rules() -> Rules<()> {
    Rules::new("squad", 1)
        .view_distance(40.0)
        .owning()
        .component(|unit: &mut Unit, _: &Step<()>| {
            unit.at += (unit.goal - unit.at).map(|axis| axis.clamp(-0.5, 0.5))
        })
        .container::<Ammo>()
        .owner_only::<Ammo>()
        .component(|fatigue: &mut Fatigue, _: &Step<()>| fatigue.0 += 1)
        .owner_only::<Fatigue>()
        .container::<Plan>()
        .group_only::<Plan>()
        .command(march)
        .on_join(|world, player| {
            for index in 0..3 {
                let at = Point::new(5.0 * f64::from(index), 10.0 * world.players().len() as f64);
                let unit = world.spawn(Unit { at, goal: at });
                world.insert(unit, Ammo(30));
                world.insert(unit, Fatigue(0));
                world.set_owner(unit, Some(player));
            }
            let eyes = Vec::from_iter(world.owned_by(player).into_iter().map(Viewpoint::Actor));
            world.set_viewpoints(player, &eyes).unwrap();
        })
}

fn units(party: &mut Party<()>, client: usize) -> Vec<ActorId> {
    let player = party.player(client);
    party.world().owned_by(player)
}

fn stand(party: &mut Party<()>, at: Point) -> ActorId {
    party.world().spawn(Unit { at, goal: at })
}

#[test]
fn an_owner_alone_has_a_units_secrets_and_can_hand_it_over() {
    let mut party = Party::new(rules(), 2);
    let (gift, players) = (units(&mut party, 0)[1], [0, 1].map(|it| party.player(it)));
    assert_eq!([0, 1].map(|it| party.shown(it, gift)), [Some(Ammo(30)), None]);
    assert_eq!(players.map(|it| party.view(1).owned_by(it).len()), [3, 3]);

    party.world().set_owner(gift, Some(players[1]));
    party.run(300);
    assert_eq!([0, 1].map(|it| party.shown(it, gift)), [None, Some(Ammo(30))]);
    assert_eq!([0, 1].map(|it| party.shown::<Fatigue>(it, gift).is_some()), [false, true]);
    assert_eq!(players.map(|it| party.view(0).owned_by(it).len()), [2, 4]);

    party.world().control(players[0], Some(gift));
    party.run(300);
    assert_eq!([0, 1].map(|it| party.shown(it, gift)), [Some(Ammo(30)), None]);
    party.world().control(players[0], None);
    party.run(2000);
    assert_eq!([0, 1].map(|it| party.shown(it, gift)), [None, Some(Ammo(30))]);
    party.assert_exact();
}

#[test]
fn an_order_shows_at_once_and_only_an_owners_counts() {
    let mut party = Party::new(rules(), 2);
    let (unit, goal) = (units(&mut party, 0)[0], Point::new(-9.0, 3.0));
    let id = party.world().net_id(unit).unwrap();
    party.client(1).command(&March(id, Point::new(30.0, 30.0))).unwrap();
    party.client(0).command(&March(id, goal)).unwrap();
    party.run(34);
    assert_eq!(party.shown::<Unit>(0, unit).unwrap().goal, goal);
    assert_ne!(party.world().get::<Unit>(unit).unwrap().goal, goal);
    party.run(1000);
    assert_eq!(party.world().get::<Unit>(unit).unwrap().at, goal);
    assert_eq!([0, 1].map(|it| party.client(it).take_refusals::<March>().len()), [0, 1]);
    party.assert_exact();
}

#[test]
fn what_is_a_leavers_alone_is_destroyed_and_the_rest_stays() {
    let bequeath = |world: &mut wakeline::Referee<()>, player| {
        let heir = world.players().find(|&other| other != player);
        world.set_owner(world.owned_by(player)[0], heir);
    };
    let mut game = Simulation::new(rules().on_leave(bequeath), 0).unwrap();
    let [ada, bo] = ["Ada", "Bo"].map(|name| game.join(name));
    let world = game.world_mut();
    let (adas, bos) = (world.owned_by(ada), world.owned_by(bo));
    world.control(bo, Some(adas[1]));
    world.control(ada, Some(bos[0]));
    game.leave(ada);

    let world = game.world_mut();
    assert_eq!([0, 1, 2].map(|it| world.contains(adas[it])), [true, true, false]);
    assert_eq!([adas[0], adas[1], bos[0]].map(|it| world.owner(it)), [Some(bo), None, Some(bo)]);
    assert_eq!(world.player_of(bos[0]), None);
    world.set_owner(bos[0], Some(ada));
    assert_eq!(world.owner(bos[0]), None);
}

#[test]
fn a_player_sees_the_union_of_their_viewpoints_and_gets_nothing_twice() {
    let mut party = Party::new(rules(), 1);
    let (player, scout) = (party.player(0), units(&mut party, 0)[2]);
    let places = [0.0, 500.0, 1000.0, 1500.0].map(|x| Point::new(x, 20.0));
    let posts = places.map(|at| stand(&mut party, at));
    party.run(500);
    assert_eq!(posts.map(|it| party.sees(0, it)), [true, false, false, false]);
    assert_eq!(party.client(0).cells().count(), 9);

    *party.world().get_mut(scout).unwrap() = Unit { at: places[2], goal: places[2] };
    party.run(500);
    assert_eq!(posts.map(|it| party.sees(0, it)), [true, false, true, false]);

    let actor_bits = party.client(0).stats().traffic.actors;
    let mut eyes = Vec::from_iter(units(&mut party, 0).into_iter().map(Viewpoint::Actor));
    eyes.extend([Viewpoint::At(Location::new(places[2], None)); 29]);
    eyes.reverse();
    party.world().set_viewpoints(player, &eyes).unwrap();
    party.run(500);
    assert_eq!(party.client(0).stats().traffic.actors, actor_bits);
    assert_eq!(party.client(0).cells().count(), 18);

    eyes.push(Viewpoint::Actor(posts[3]));
    assert_eq!(party.world().set_viewpoints(player, &eyes), Err(LimitError::Viewpoints));
    party.world().set_viewpoints(player, &eyes[32..]).unwrap();
    party.run(500);
    assert_eq!(posts.map(|it| party.sees(0, it)), [false, false, false, true]);

    party.world().set_viewpoints(player, &[]).unwrap();
    party.run(500);
    assert_eq!((party.view(0).len(), party.client(0).cells().count()), (0, 0));
    party.world().view_from(player, places[1]);
    party.world().set_viewpoints(player, &eyes[32..]).unwrap();
    party.run(500);
    party.world().destroy(posts[3]);
    party.run(1500);
    assert_eq!(posts.map(|it| party.sees(0, it)), [false, true, false, false]);
    party.assert_exact();
}

#[test]
fn a_view_of_too_many_cells_keeps_the_nearest_of_each_viewpoint() {
    let mut party = Party::new(rules().grid(10.0, 8), 1);
    let posts: Vec<_> =
        (0..32).map(|it| stand(&mut party, Point::new(f64::from(it) * 1000.0, 0.0))).collect();
    let (player, eyes) = (party.player(0), posts.iter().map(|&it| Viewpoint::Actor(it)));
    party.world().set_viewpoints(player, &Vec::from_iter(eyes)).unwrap();
    party.run(2000);
    assert_eq!(party.client(0).cells().count(), 1024);
    assert!(posts.iter().all(|&post| party.sees(0, post)));
    party.assert_exact();
}

#[test]
fn a_player_in_several_groups_has_the_secrets_of_each_even_as_one_passes_to_another() {
    let mut party = Party::new(rules(), 1);
    let (player, maps) = (party.player(0), units(&mut party, 0));
    for (&map, group) in maps.iter().zip(0..) {
        party.world().insert(map, Plan(group));
        party.world().set_group(map, Some(Group(group)));
    }
    party.world().set_player_groups(player, &[Group(1), Group(0), Group(1)]).unwrap();
    assert_eq!(party.world().player_groups(player), [Group(1), Group(0)]);
    party.run(300);
    let plans = |party: &mut Party<()>| [0, 1, 2].map(|it| party.shown::<Plan>(0, maps[it]));
    assert_eq!(plans(&mut party), [Some(Plan(0)), Some(Plan(1)), None]);

    party.world().set_group(maps[0], Some(Group(1)));
    party.world().set_group(maps[1], Some(Group(0)));
    party.watch(1500, |party| assert_eq!(plans(party), [Some(Plan(0)), Some(Plan(1)), None]));

    let nine = Vec::from_iter((2..11).map(Group));
    assert_eq!(party.world().set_player_groups(player, &nine), Err(LimitError::Groups));
    party.world().set_player_groups(player, &nine[..8]).unwrap();
    party.run(1500);
    assert_eq!(plans(&mut party), [None, None, Some(Plan(2))]);
    party.assert_exact();
}

#[test]
fn secrets_that_step_are_exact_again_after_their_unit_has_been_in_a_crowd() {
    let mut party =
        Party::with_config(rules(), 1, ServerConfig::default().with_bytes_per_second(6000));
    let mut crowd = units(&mut party, 0);
    crowd.extend((0..60).map(|_| stand(&mut party, Point::new(9.0, 9.0))));
    party.watch(3000, |party| {
        for &unit in &crowd {
            party.world().get_mut::<Unit>(unit).unwrap().at += [0.3, 0.2];
        }
    });
    let drawn = party.drawn(0, crowd[0]).unwrap();
    assert!(!party.client(0).is_exact(drawn));
    party.run(6000);
    assert!(party.client(0).is_exact(drawn));
    party.assert_exact();
}

#[test]
#[should_panic = "add `owning()` to its rules"]
fn giving_an_actor_away_says_what_the_rules_lack() {
    let mut game = Simulation::new(Rules::<()>::new("plain", 1), 0).unwrap();
    let actor = game.world_mut().spawn_empty();
    game.world_mut().set_owner(actor, None);
}
