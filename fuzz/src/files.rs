//! Damages real saves and replays beneath their compression and checksums, so that the readers see the damage.

use std::{sync::LazyLock, time::Duration};

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};
use wakeline::{
    Instance, NetId, Point, Replay, Rules, Simulation, Step, Stick, Wire,
    ground::{Ground, Site},
};
use xxhash_rust::xxh3::xxh3_64;

const PREAMBLE_BYTES: usize = 10;
const HEADER_BYTES: usize = 22;
/// A record's sort, tick and count.
const LABEL_BYTES: usize = 8;

#[derive(Wire, Clone, Default)]
struct Body {
    #[wire(position)]
    at: Point,
    #[wire(angle = 9)]
    heading: f32,
    friend: Option<NetId>,
    bag: Vec<Item>,
}

#[derive(Wire, Clone)]
enum Item {
    Coin([u16; 2]),
    Note(String),
    Bag(Vec<Item>),
}

#[derive(Wire, Clone, Default)]
struct Round(u8);

#[derive(Wire, Clone, Default)]
struct Paint(u8);

impl Ground for Paint {
    type Edit = u8;

    fn apply(&mut self, coat: &u8, _: &Site) -> bool {
        self.0 ^= coat;
        true
    }
}

fn rules() -> Rules<Stick> {
    Rules::new("files", 1)
        .tick_rate(10, 1)
        .grid(8.0, 1)
        .owning()
        .attaching()
        .instances()
        .component(|body: &mut Body, step: &Step<Stick>| body.at += step.input().direction())
        .shown_late::<Body>()
        .global::<Round>()
        .ground::<Paint>(4.0, 2.0)
        .message::<u8>()
        .saved_server_only::<Item>()
        .saved_resource(|| 7_u32)
        .on_join(|world, player| {
            let pet = world.spawn(Body::default());
            let bag = vec![Item::Coin([1, 2]), Item::Bag(vec![Item::Note("x".into())])];
            world.spawn_for(player, Body { friend: world.net_id(pet), bag, ..Body::default() });
            world.insert(pet, Item::Coin([3, 4]));
            world.set_owner(pet, Some(player));
            let body = world.actor_of(player)?;
            world.attach(pet, body).ok()
        })
}

/// A world, a player and a replay.
static FILES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let mut game = Simulation::new(rules(), 1).unwrap();
    game.record(Some(Duration::MAX));
    let players = ["a", "b", "c"].map(|name| game.join(name));
    for tick in 0..110_u8 {
        let world = game.world_mut();
        let body = world.actor_of(players[usize::from(tick % 2)]).unwrap();
        match tick {
            3 => _ = world.edit_ground::<Paint>(Point::ORIGIN, 1.0, &3),
            5 => world.set_instance(body, Some(Instance(2))),
            7 => _ = world.send_to(players[0], &1_u8),
            9 => _ = world.spawn(Body::default()),
            20 => game.leave(players[2]),
            30 | 31 | 105 => world.set_input(body, Stick::from_byte(tick)),
            _ => {}
        }
        game.tick();
    }
    [
        game.save().unwrap().to_bytes().unwrap(),
        game.world_mut().save_player(players[0]).unwrap(),
        game.recording().unwrap().to_bytes(),
    ]
});

/// Each four bytes of the script pick a record and a place in it, and set, insert or remove a byte there.
fn damage(file: &[u8], script: &[u8]) -> Vec<u8> {
    let (preamble, mut rest) = file.split_at(PREAMBLE_BYTES);
    let mut records = Vec::new();
    while let Some(header) = rest.split_off(..HEADER_BYTES) {
        let len = u32::from_le_bytes(header[LABEL_BYTES..][..4].try_into().unwrap());
        let body = decompress_to_vec(rest.split_off(..len as usize).unwrap()).unwrap();
        records.push([&header[..LABEL_BYTES], &body].concat());
    }
    let count = records.len();
    for &[what, low, high, byte] in script.as_chunks().0 {
        let record = &mut records[usize::from(what / 4) % count];
        let place = usize::from(u16::from_le_bytes([low, high])) % record.len();
        match what % 4 {
            0 => record.insert(place, byte),
            1 if record.len() > LABEL_BYTES => _ = record.remove(place),
            _ => record[place] = byte,
        }
    }
    let mut file = preamble.to_vec();
    for (label, body) in records.iter().map(|record| record.split_at(LABEL_BYTES)) {
        let packed = compress_to_vec(body, 0);
        let numbers = [packed.len() as u32, body.len() as u32, xxh3_64(&packed) as u32];
        let fields = [label, numbers.map(u32::to_le_bytes).as_flattened()].concat();
        file.extend([&fields[..], &(xxh3_64(&fields) as u16).to_le_bytes(), &packed].concat());
    }
    file
}

/// The script's first byte picks a world or a player.
pub fn check_save(script: &[u8]) {
    let Some((&sort, script)) = script.split_first() else { return };
    let mut game = if sort % 2 == 0 {
        let loaded = Simulation::load(rules(), &damage(&FILES[0], script));
        assert!(loaded.is_ok() || script.len() >= 4);
        let Ok(game) = loaded else { return };
        game
    } else {
        let mut game = Simulation::new(rules(), 1).unwrap();
        let (player, before) = (game.join(""), game.world().state_hash());
        if game.world_mut().load_player(player, &damage(&FILES[1], script)).is_err() {
            assert!(script.len() >= 4 && game.world().state_hash() == before);
        }
        game
    };
    game.tick();
    game.join("");
    let first = game.world().players().next().unwrap();
    game.leave(first);
    game.tick();
    let again = Simulation::load(rules(), &game.save().unwrap().to_bytes().unwrap()).unwrap();
    assert_eq!(again.world().state_hash(), game.world().state_hash());
}

/// Plays it through, and then seeks.
pub fn check_replay(script: &[u8]) {
    let opened = Replay::open(rules(), damage(&FILES[2], script));
    assert!(opened.is_ok() || script.len() >= 4);
    let Ok(mut replay) = opened else { return };
    for step in 0..12 {
        _ = replay.advance(Duration::from_millis(1050));
        let followed = replay.players().nth(step % 4).map(|player| player.0);
        replay.follow(followed);
        let view = replay.view();
        view.actors().for_each(|actor| _ = view.locate(actor));
        view.global::<Round>();
        replay.take_messages::<u8>();
    }
    _ = replay.seek(replay.duration() / 2);
    _ = replay.view();
}
