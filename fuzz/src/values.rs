//! Every codec of the serializer, and Boat Game's types.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    num::NonZeroU32,
    time::Duration,
};

use boatgame_rules::{Boat, Controls, Greeting, Land, Request, Roster, Shot, Stroke, Walker};
use wakeline::{
    Disconnect, Point, Wire,
    wire::{self, BitReader, BitWriter, Value},
};

#[derive(Wire)]
enum Tree {
    Leaf(Point),
    Numbers(u8, i16, u32, i64, u128, usize, f32, f64),
    Others(bool, char, Duration, NonZeroU32, String),
    Packed {
        #[wire(range = -3..=1000)]
        count: i32,
        #[wire(range = -2.0..=9.0, step = 0.01)]
        shares: [f32; 2],
        #[wire(angle = 10)]
        turn: Option<f32>,
        #[wire(max_len = 5)]
        name: String,
        #[wire(max_len = 3)]
        few: Vec<u16>,
    },
    Long(Box<[u16; 40]>, Vec<[u8; 0]>, Vec<()>),
    Collections(BTreeMap<u8, Tree>, HashSet<i32>, VecDeque<Option<u8>>),
    Branches(Vec<Tree>, Option<Box<Tree>>),
}

/// Whatever decodes must come back the same: whole, by its schema, and as a delta.
fn check<T: Wire>(bytes: &[u8]) {
    let mut reader = BitReader::new(bytes);
    let Ok(value) = T::decode(&mut reader) else { return };
    let encoded = wire::to_bytes(&value);
    let copy = || wire::from_bytes::<T>(&encoded).expect("it was encoded");
    assert!(copy().same(&value));
    Value::of(&value)
        .inspect(|parts| assert!(parts.to::<T>().is_some_and(|whole| whole.same(&value))));

    let mut changed = copy();
    if changed.decode_delta(&mut reader).is_ok() {
        let (mut delta, mut base) = (BitWriter::new(), copy());
        changed.encode_delta(&value, &mut delta);
        base.decode_delta(&mut BitReader::new(delta.finish())).expect("it was encoded");
        assert!(base.same(&changed));
    }
}

/// Any bytes as a patch to collections that have entries, which random values seldom do.
pub fn check_patch(bytes: &[u8]) {
    type Nested = BTreeMap<u8, (Vec<u16>, VecDeque<Option<u8>>, HashSet<i8>)>;
    let entry = |key| (key, ((0..40).collect(), (0..9).map(Some).collect(), (-9..9).collect()));
    let base: Nested = (0..20).map(entry).collect();
    let mut changed = base.clone();
    if changed.decode_delta(&mut BitReader::new(bytes)).is_ok() {
        let (mut delta, mut again) = (BitWriter::new(), base.clone());
        changed.encode_delta(&base, &mut delta);
        again.decode_delta(&mut BitReader::new(delta.finish())).expect("it was encoded");
        assert_eq!(again, changed);
    }
}

/// The first byte picks the type.
pub fn check_values(bytes: &[u8]) {
    let checks = [
        check::<Tree>,
        check::<Disconnect>,
        check::<Boat>,
        check::<Controls>,
        check::<Greeting>,
        check::<Land>,
        check::<Request>,
        check::<Roster>,
        check::<Shot>,
        check::<Stroke>,
        check::<Walker>,
    ];
    if let Some((&pick, rest)) = bytes.split_first() {
        checks.get(usize::from(pick % 16)).unwrap_or(&checks[0])(rest);
    }
}
