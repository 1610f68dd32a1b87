//! Saves that are opened by later versions of a game.

use std::collections::BTreeMap;

use wakeline::{
    FileError, NetId, PlayerId, Point, Rules, Simulation, Wire,
    wire::{BitReader, BitWriter, DecodeError, Schema},
};

mod first {
    use super::*;

    #[derive(Wire, Clone)]
    pub struct Ship {
        #[wire(position)]
        pub at: Point,
        pub hp: u8,
        #[wire(angle = 8)]
        pub heading: f32,
        pub state: State,
        pub cargo: Vec<Crate>,
        pub log: BTreeMap<u16, String>,
        pub paint: u32,
    }

    #[derive(Wire, Clone)]
    pub enum State {
        Moored,
        Sailing { knots: u16 },
    }

    #[derive(Wire, Clone)]
    pub struct Crate {
        pub goods: u8,
        pub tons: i16,
    }

    #[derive(Wire, Clone)]
    pub struct Purse {
        pub pounds: u32,
        pub pence: u8,
    }

    #[derive(Wire, Clone)]
    pub struct Parrot;

    pub fn save() -> Vec<u8> {
        let rules = Rules::<()>::new("sea", 1)
            .container::<Ship>()
            .container::<Purse>()
            .container::<Parrot>();
        let mut game = Simulation::new(rules, 1).unwrap();
        let world = game.world_mut();
        let ship = world.spawn(Ship {
            at: Point::new(5.0, -6.0),
            hp: 200,
            heading: std::f32::consts::FRAC_PI_2,
            state: State::Sailing { knots: 9 },
            cargo: vec![Crate { goods: 3, tons: -300 }, Crate { goods: 4, tons: 1 }],
            log: [(2, "land".into())].into(),
            paint: 5,
        });
        world.insert(ship, Purse { pounds: 2, pence: 50 });
        world.insert(ship, Parrot);
        game.tick();
        game.save().unwrap().to_bytes().unwrap()
    }
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Boat {
    log: BTreeMap<u64, String>,
    name: String,
    #[wire(angle = 14)]
    heading: f32,
    health: Option<i32>,
    cargo: Vec<Crate>,
    state: State,
    #[wire(position)]
    at: Point,
}

#[derive(Wire, Clone, Debug, PartialEq)]
enum State {
    Sunk,
    UnderWay { reefed: bool, knots: f32 },
    Moored,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Crate {
    tons: i64,
    is_wet: bool,
    goods: u16,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Purse(u64);

#[derive(Wire, Clone)]
struct Flag;

fn second() -> Rules<()> {
    Rules::new("sea", 2).container::<Flag>().container::<Purse>().container::<Boat>()
}

fn problems(rules: Rules<()>) -> Vec<String> {
    match Simulation::load(rules, &first::save()) {
        Err(FileError::Unreadable(problems)) => problems,
        outcome => panic!("{outcome:?}"),
    }
}

#[test]
fn fields_and_elements_can_be_added_removed_reordered_renamed_and_given_another_precision() {
    let rules = second()
        .renamed("Ship", "Boat")
        .renamed("Boat.hp", "health")
        .renamed("State.Sailing", "UnderWay")
        .retired("Ship.paint")
        .retired("Parrot")
        .migrate(2, |old: first::Purse| Purse(u64::from(old.pounds) * 100 + u64::from(old.pence)))
        .on_load(|world, version| {
            let boat = world.actors_with::<Boat>()[0];
            (version == 1).then(|| world.insert(boat, Flag))
        });
    let mut save = first::save();
    // The second time round it is a save of today's rules, which nothing may change again.
    for _ in 0..2 {
        let mut game = Simulation::load(rules.clone(), &save).unwrap();
        let (actor, boat) = game.world().iter::<Boat>().next().unwrap();
        let expected = Boat {
            log: [(2, "land".into())].into(),
            name: String::new(),
            heading: std::f32::consts::FRAC_PI_2,
            health: Some(200),
            cargo: vec![
                Crate { tons: -300, is_wet: false, goods: 3 },
                Crate { tons: 1, is_wet: false, goods: 4 },
            ],
            state: State::UnderWay { reefed: false, knots: 9.0 },
            at: Point::new(5.0, -6.0),
        };
        assert_eq!((boat, game.world().get(actor)), (&expected, Some(&Purse(250))));
        assert!(game.world().get::<Flag>(actor).is_some());
        save = game.save().unwrap().to_bytes().unwrap();
    }
}

#[test]
fn whatever_would_be_lost_is_named() {
    let lost = [
        "the field `Purse.pence`",
        "the field `Purse.pounds`",
        "the type `Parrot`",
        "the type `Ship`",
    ];
    assert_eq!(problems(second()), lost);
    let rest =
        |rules: Rules<()>| rules.retired("Parrot").retired("Purse.pence").retired("Purse.pounds");
    let gone = ["`Ship.state` is `State.Sailing`, which is gone", "the field `Ship.hp`"];
    assert_eq!(problems(rest(second()).renamed("Ship", "Boat")), gone);

    #[derive(Wire, Clone)]
    struct Ship {
        hp: i8,
    }
    let narrow = Rules::new("sea", 2).container::<Ship>().container::<Purse>().retired("Ship.at");
    assert_eq!(problems(rest(narrow)), ["`Ship.hp` is 200, which its type no longer holds"]);
}

/// The save of a world that has one actor, with one element.
fn save_of<T: Clone + Send + Sync + 'static>(rules: Rules<()>, element: T) -> Vec<u8> {
    let mut game = Simulation::new(rules, 1).unwrap();
    game.world_mut().spawn(element);
    game.save().unwrap().to_bytes().unwrap()
}

#[test]
fn a_fraction_does_not_become_an_integer() {
    let load = |value| {
        #[derive(Wire, Clone)]
        struct Purse(f32);
        Simulation::load(
            second(),
            &save_of(Rules::new("sea", 1).container::<Purse>(), Purse(value)),
        )
    };
    assert_eq!(load(3.0).unwrap().world().iter::<Purse>().next().unwrap().1, &Purse(3));
    assert!(load(0.5).unwrap_err().to_string().contains("`Purse.0` is 0.5"));
}

#[test]
fn types_of_one_name_are_not_told_apart_by_their_order() {
    #[derive(Wire, Clone)]
    struct Slot<T>(T);

    let rules = || Rules::<()>::new("sea", 1);
    let save = save_of(rules().container::<Slot<u8>>().container::<Slot<u16>>(), Slot(7_u8));
    let game =
        Simulation::load(rules().container::<Slot<u16>>().container::<Slot<u8>>(), &save).unwrap();
    assert_eq!(
        (game.world().iter::<Slot<u8>>().count(), game.world().iter::<Slot<u16>>().count()),
        (1, 0)
    );
    let alone = Simulation::load(rules().container::<Slot<u16>>(), &save);
    assert!(alone.unwrap_err().to_string().contains("Slot<u8>`"));
}

#[test]
fn a_name_that_was_given_up_can_be_used_again() {
    let rules = second().container::<first::Parrot>().renamed("Parrot", "Flag");
    let game = Simulation::load(rules.clone(), &save_of(rules, first::Parrot)).unwrap();
    assert_eq!(
        (game.world().iter::<first::Parrot>().count(), game.world().iter::<Flag>().count()),
        (1, 0)
    );
}

#[test]
fn an_actor_can_have_a_globals_type_but_an_element_does_not_become_a_global() {
    #[derive(Wire, Clone, Default)]
    struct Score(u8);

    let rules = Rules::<()>::new("sea", 1).global::<Score>();
    let game = Simulation::load(rules.clone(), &save_of(rules.clone(), Score(4))).unwrap();
    let world = game.world();
    assert_eq!(
        (world.get::<Score>(world.actors().next().unwrap()).unwrap().0, world.global::<Score>().0),
        (4, 0)
    );
    let element = save_of(Rules::new("sea", 1).container::<Score>(), Score(4));
    assert!(
        Simulation::load(rules, &element).unwrap_err().to_string().contains("has become a global")
    );
}

#[test]
fn a_players_references_stay_apart_and_are_found_inside_a_codec_of_the_games_own() {
    #[derive(Wire, Clone)]
    struct Book {
        debts: BTreeMap<PlayerId, u8>,
        marks: BTreeMap<NetId, u8>,
        pen: Sealed,
    }

    #[derive(Clone)]
    struct Sealed(NetId);
    impl Wire for Sealed {
        fn encode(&self, writer: &mut BitWriter) {
            self.0.encode(writer)
        }
        fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            NetId::decode(reader).map(Self)
        }
        fn schema() -> Schema {
            Schema::Named("Sealed")
        }
    }

    let mut game =
        Simulation::new(Rules::<()>::new("sea", 1).owning().container::<Book>(), 1).unwrap();
    let [ada, bo, cy] = [""; 3].map(|name| game.join(name));
    let world = game.world_mut();
    let actors = [(); 3].map(|()| world.spawn_empty());
    let [pen, near, far] = actors.map(|it| world.net_id(it).unwrap());
    world.set_owner(actors[0], Some(ada));
    let (debts, marks) = ([(ada, 1), (bo, 2), (cy, 3)].into(), [(near, 1), (far, 2)].into());
    world.spawn_for(ada, Book { debts, marks, pen: Sealed(pen) });
    let save = world.save_player(ada).unwrap();

    let loaded = world.load_player(bo, &save).unwrap();
    world.spawn_empty();
    let Book { debts, marks, pen } = world.get(loaded[1]).unwrap();
    assert_eq!(world.resolve(pen.0), Some(loaded[0]));
    assert_eq!((debts.len(), [ada, bo, cy].map(|it| debts.get(&it))), (3, [None, Some(&1), None]));
    assert_eq!(Vec::from_iter(marks.keys().map(|&id| world.resolve(id))), [None, None]);
}
