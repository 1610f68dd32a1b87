//! Boat Game's messages, one at a time, beside `bitcode` and `postcard`.
//!
//! The peers get each one as a careful user would give it to them: already rounded to the same
//! precision, in the narrowest integers that hold it. That rounding is not timed for them, and is for Wakeline.

use std::sync::LazyLock;

use boatgame_rules::{Boat, Captain, Setup};
use divan::{Bencher, black_box};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wakeline::{
    Simulation, Stick, Wire,
    wire::{self, BitWriter},
};

/// What the messages are about: a boat's stick, its state and its captain.
type Sailor = (Stick, Boat, Captain);

/// Bots in a real game, after a minute's sailing.
static FLEET: LazyLock<Vec<Sailor>> = LazyLock::new(|| {
    let rules = boatgame_rules::rules(Setup { bots: 64, ..Setup::default() });
    let mut game = Simulation::new(rules, 1).expect("the rules are valid");
    (0..3600).for_each(|_| game.tick());
    let boats = game.world().query::<(&Boat, &Captain)>();
    boats
        .map(|(actor, (boat, captain))| {
            (game.world().input(actor).stick, boat.clone(), captain.clone())
        })
        .collect()
});

trait Message {
    const NAME: &str;
    type Ours: Wire;
    type Theirs: bitcode::Encode + bitcode::DecodeOwned + Serialize + DeserializeOwned;

    fn ours(sailor: &Sailor) -> Self::Ours;
    fn theirs(sailor: &Sailor) -> Self::Theirs;
}

macro_rules! message {
    ($name:ident, $sailor:pat, $ours:ty = $make_ours:expr, $theirs:ty = $make_theirs:expr) => {
        struct $name;

        impl Message for $name {
            const NAME: &str = stringify!($name);
            type Ours = $ours;
            type Theirs = $theirs;

            fn ours($sailor: &Sailor) -> $ours {
                $make_ours
            }

            fn theirs($sailor: &Sailor) -> $theirs {
                $make_theirs
            }
        }
    };
}

message!(Input, (stick, ..), Stick = *stick, [i8; 2] = stick.levels());
message!(State, (_, boat, _), Boat = boat.clone(), PackedBoat = PackedBoat::of(boat));
message!(
    Name,
    (.., captain),
    Captain = captain.clone(),
    (String, u8) = (captain.name.clone(), captain.colour)
);
// All that a client gets when a boat comes into view, but for its id and tags.
message!(
    Arrival,
    all,
    Sailor = all.clone(),
    ([i8; 2], PackedBoat, (String, u8)) =
        (Input::theirs(all), State::theirs(all), Name::theirs(all))
);

#[derive(bitcode::Encode, bitcode::Decode, Serialize, Deserialize)]
struct PackedBoat {
    at: [i32; 2],
    velocity: [i16; 2],
    heading: i16,
    turn: i8,
    water: u16,
}

impl PackedBoat {
    fn of(boat: &Boat) -> Self {
        Self {
            at: [boat.at.x(), boat.at.y()].map(|metres| (metres * 1024.0) as i32),
            velocity: boat.velocity.to_array().map(|speed| (speed * 256.0) as i16),
            heading: (boat.heading / std::f32::consts::TAU * 16_384.0).round() as i16,
            turn: (boat.turn * 50.0).round() as i8,
            water: (boat.water * 1000.0).round() as u16,
        }
    }
}

fn with_postcard<'a>(value: &impl Serialize, buffer: &'a mut [u8; 64]) -> &'a [u8] {
    postcard::to_slice(value, buffer).expect("the buffer holds any of these messages")
}

fn our_bytes<M: Message>(sailor: &Sailor) -> Vec<u8> {
    wire::to_bytes(&M::ours(sailor))
}

fn bitcode_bytes<M: Message>(sailor: &Sailor) -> Vec<u8> {
    bitcode::encode(&M::theirs(sailor))
}

fn postcard_bytes<M: Message>(sailor: &Sailor) -> Vec<u8> {
    with_postcard(&M::theirs(sailor), &mut [0; 64]).to_vec()
}

pub fn print_sizes() {
    fn row<M: Message>() {
        let mean = |bytes: fn(&Sailor) -> Vec<u8>| {
            FLEET.iter().flat_map(bytes).count() as f64 / FLEET.len() as f64
        };
        let [ours, bitcode, postcard] =
            [our_bytes::<M>, bitcode_bytes::<M>, postcard_bytes::<M>].map(mean);
        println!("{:<10} {ours:>8.1} {bitcode:>8.1} {postcard:>8.1}", M::NAME);
    }
    println!("mean bytes wakeline  bitcode postcard");
    [row::<Input>, row::<State>, row::<Name>, row::<Arrival>].iter().for_each(|row| row());
    println!();
}

/// Times `work` on the whole fleet's messages, each by itself.
fn each<T>(bencher: Bencher, prepare: fn(&Sailor) -> T, mut work: impl FnMut(&T)) {
    let prepared: Vec<T> = FLEET.iter().map(prepare).collect();
    bencher.bench_local(|| prepared.iter().for_each(|message| work(black_box(message))));
}

/// Each reuses its buffer.
mod encode {
    use super::*;

    #[divan::bench(types = [Input, State, Name, Arrival])]
    fn wakeline<M: Message>(bencher: Bencher) {
        let mut writer = BitWriter::new();
        each(bencher, M::ours, |message| {
            writer.clear();
            message.encode(&mut writer);
            black_box(writer.finish());
        });
    }

    #[divan::bench(types = [Input, State, Name, Arrival])]
    fn bitcode<M: Message>(bencher: Bencher) {
        let mut buffer = ::bitcode::Buffer::new();
        each(bencher, M::theirs, |message| _ = black_box(buffer.encode(message)));
    }

    #[divan::bench(types = [Input, State, Name, Arrival])]
    fn postcard<M: Message>(bencher: Bencher) {
        let mut buffer = [0; 64];
        each(bencher, M::theirs, |message| _ = black_box(with_postcard(message, &mut buffer)));
    }
}

mod decode {
    use super::*;

    #[divan::bench(types = [Input, State, Name, Arrival])]
    fn wakeline<M: Message>(bencher: Bencher) {
        each(bencher, our_bytes::<M>, |bytes| {
            _ = black_box(wire::from_bytes::<M::Ours>(bytes).unwrap())
        });
    }

    #[divan::bench(types = [Input, State, Name, Arrival])]
    fn bitcode<M: Message>(bencher: Bencher) {
        let mut buffer = ::bitcode::Buffer::new();
        each(bencher, bitcode_bytes::<M>, |bytes| {
            _ = black_box(buffer.decode::<M::Theirs>(bytes).unwrap())
        });
    }

    #[divan::bench(types = [Input, State, Name, Arrival])]
    fn postcard<M: Message>(bencher: Bencher) {
        each(bencher, postcard_bytes::<M>, |bytes| {
            _ = black_box(::postcard::from_bytes::<M::Theirs>(bytes).unwrap())
        });
    }
}
