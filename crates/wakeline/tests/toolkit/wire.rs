//! Values read back as they were written, whole and as deltas.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    f32::consts::PI,
    fmt::Debug,
    num::NonZeroU16,
    time::Duration,
};

use proptest::prelude::*;
use wakeline::{
    Point, Wire,
    wire::{self, BitReader, BitWriter, Blend, DecodeError, Schema, formats},
};

#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Packed {
    #[wire(position)]
    pub at: Point,
    #[wire(range = -1000..=5000)]
    pub score: i32,
    #[wire(bits = 5)]
    pub lean: i8,
    #[wire(range = -20.0..=20.0, step = 0.01)]
    pub velocity: [f32; 2],
    #[wire(angle = 12)]
    pub heading: f32,
    #[wire(range = 0.0..=1.0, step = 0.125)]
    pub charge: Option<f64>,
    #[wire(max_len = 6)]
    pub name: String,
    #[wire(max_len = 3)]
    pub hold: Vec<u16>,
}

#[derive(Wire, Clone, Debug, PartialEq)]
pub enum Order<T> {
    Wait,
    Go(T, #[wire(bits = 3)] u8),
    Both { first: Box<Order<T>>, then: Vec<Order<T>> },
}

#[derive(Wire, Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[wire(plain)]
#[repr(C)]
pub struct Tile {
    pub height: i16,
    pub kind: [u8; 2],
}

fn packed() -> impl Strategy<Value = Packed> {
    let float = || prop_oneof![-25.0_f32..25.0, prop::num::f32::ANY];
    let parts = (
        any::<[f64; 2]>(),
        -2000..6000,
        any::<i8>(),
        [float(), float()],
        float(),
        any::<Option<f64>>(),
    );
    (parts, ".{0,8}", prop::collection::vec(any::<u16>(), 0..5)).prop_map(
        |(([x, y], score, lean, velocity, heading, charge), name, hold)| Packed {
            at: Point::new(x, y),
            score,
            lean,
            velocity,
            heading,
            charge,
            name,
            hold,
        },
    )
}

fn order() -> impl Strategy<Value = Order<i64>> {
    let leaf = prop_oneof![
        Just(Order::Wait),
        (any::<i64>(), 0_u8..8).prop_map(|(to, pace)| Order::Go(to, pace))
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        (inner.clone(), prop::collection::vec(inner, 0..3))
            .prop_map(|(first, then)| Order::Both { first: first.into(), then })
    })
}

/// Whole and as a delta, and off a byte's border, each value comes back as it went.
fn check<T: Wire + Clone + Debug>(value: &T, base: &T) {
    let mut writer = BitWriter::new();
    writer.write_bits(5, 3);
    value.encode(&mut writer);
    value.encode_delta(base, &mut writer);
    let mut reader = BitReader::new(writer.finish());
    assert_eq!(reader.read_bits(3), Ok(5));
    let (whole, mut changed) = (T::decode(&mut reader).unwrap(), base.clone());
    changed.decode_delta(&mut reader).unwrap();
    assert_eq!(reader.finish(), Ok(()));
    assert!(whole.same(value) && changed.same(value), "{value:?} became {whole:?} and {changed:?}");
    assert_eq!(format!("{whole:?}"), format!("{value:?}"));
    assert_eq!(value.same(base), wire::to_bytes(value) == wire::to_bytes(base));
}

type Numbers =
    ((u8, i8, u16, i16, u32, i32, u64, i64), (usize, isize, u128, i128, f32, f64, bool, char));
type Collections = (
    Vec<u32>,
    VecDeque<Option<i8>>,
    BTreeMap<String, u8>,
    BTreeSet<i16>,
    Vec<[f32; 3]>,
    Vec<()>,
    Vec<bool>,
);

proptest! {
    #[test]
    fn numbers_survive(value: Numbers, base: Numbers) {
        check(&value, &base);
    }

    #[test]
    fn collections_survive(value: Collections, base: Collections, more: (Duration, NonZeroU16, [u16; 40], Vec<[u8; 0]>)) {
        check(&value, &base);
        check(&more, &more);
    }

    #[test]
    fn the_schema_alone_takes_values_apart_and_puts_them_together(
        mut packed in packed(),
        order in order(),
        numbers: (u8, i8, u16, i16, u32, i32, u64, i64),
        lists: (Vec<i32>, VecDeque<i32>, BTreeMap<String, bool>, Vec<[u64; 2]>, [u32; 33]),
    ) {
        packed.quantize();
        let all = (packed, order, numbers, lists);
        let value = wire::Value::of(&all).unwrap();
        prop_assert_eq!(value.to(), Some(all));
        prop_assert_eq!(wire::Value::of(&numbers.5), Some(wire::Value::Integer(numbers.5.into())));
        prop_assert_eq!(wire::Value::of(&numbers.1), Some(wire::Value::Integer(numbers.1.into())));
        prop_assert_eq!(wire::Value::Integer(numbers.7.into()).to(), Some(numbers.7.clamp(0, 255) as u8));
        prop_assert_eq!((value.to::<bool>(), wire::Value::of(&wakeline::Stick::NEUTRAL)), (None, None));
    }

    #[test]
    fn generic_recursive_enums_survive(value in order(), base in order()) {
        check(&value, &base);
    }

    #[test]
    fn what_is_quantized_in_memory_loses_nothing_on_the_wire(raw in packed(), mut base in packed()) {
        let mut value = raw.clone();
        value.quantize();
        base.quantize();
        prop_assert_eq!(wire::to_bytes(&raw), wire::to_bytes(&value));
        check(&value, &base);
        let mut again = value.clone();
        again.quantize();
        prop_assert!(again.same(&value));
    }

    #[test]
    fn bit_level_codes_survive(items in prop::collection::vec((any::<u64>(), 0_u32..=64, 1_usize..1000), 0..40)) {
        let mut writer = BitWriter::new();
        for &(value, bits, choices) in &items {
            let mut part = BitWriter::new();
            part.write_bits(value, bits);
            part.write_varint(value.unbounded_shr(bits));
            part.write_signed(value as i64 >> (bits % 64));
            part.write_choice(value as usize % choices, choices);
            writer.append(&part);
        }
        let mut reader = BitReader::new(writer.finish());
        for (value, bits, choices) in items {
            prop_assert_eq!(reader.read_bits(bits), Ok(value & !u64::MAX.unbounded_shl(bits)));
            prop_assert_eq!(reader.read_varint(), Ok(value.unbounded_shr(bits)));
            prop_assert_eq!(reader.read_signed(), Ok(value as i64 >> (bits % 64)));
            prop_assert_eq!(reader.read_choice(choices), Ok(value as usize % choices));
        }
    }
}

#[test]
fn values_out_of_range_are_clamped_wrapped_or_cut() {
    let mut value = Packed {
        score: 9999,
        lean: -100,
        velocity: [f32::NAN, -1e9],
        heading: 2.5 * PI,
        charge: Some(0.3),
        name: "abcdeé".into(),
        hold: vec![1, 2, 3, 4],
        ..Packed::default()
    };
    value.quantize();
    let (name, hold) = ("abcde".into(), vec![1, 2, 3]);
    let expected = Packed {
        score: 5000,
        lean: -16,
        velocity: [0.0, -20.0],
        heading: PI / 2.0,
        charge: Some(0.25),
        name,
        hold,
        at: Point::ORIGIN,
    };
    assert_eq!(value, expected);
}

#[test]
fn a_delta_costs_a_bit_for_each_field_that_stayed() {
    let base = Packed { at: Point::new(1e6, -1e6), name: "Gannet".into(), ..Packed::default() };
    let mut writer = BitWriter::new();
    Packed { score: 1, ..base.clone() }.encode_delta(&base, &mut writer);
    assert_eq!(writer.bit_len(), 8 + 4);
    assert_eq!(Packed { lean: 1, ..base.clone() }.differing_field(&base), Some("lean"));
}

#[test]
fn angles_blend_the_short_way_and_whole_numbers_not_at_all() {
    let from = Packed { heading: 3.0, ..Packed::default() };
    let to = Packed {
        at: Point::new(8.0, 0.0),
        heading: -3.0,
        score: 100,
        velocity: [4.0, 0.0],
        ..Packed::default()
    };
    let mut shown = from.clone();
    shown.blend(&from, &to, &Blend::new(0.5));
    assert_eq!((shown.at, shown.velocity, shown.score), (Point::new(4.0, 0.0), [2.0, 0.0], 0));
    assert!((shown.heading - PI).abs() < 1e-5);
}

#[test]
#[allow(clippy::disallowed_types, reason = "the wire must hide their order")]
fn hashed_collections_have_the_bytes_of_sorted_ones() {
    use std::collections::{HashMap, HashSet};
    let pairs = || (0..50_u32).map(|key| (key * 7919 % 101, key));
    let (hashed, set): (HashMap<_, _>, HashSet<_>) = (pairs().collect(), pairs().collect());
    assert_eq!(wire::to_bytes(&hashed), wire::to_bytes(&pairs().collect::<BTreeMap<_, _>>()));
    assert_eq!(wire::to_bytes(&set), wire::to_bytes(&pairs().collect::<BTreeSet<_>>()));
    assert_eq!(wire::from_bytes(&wire::to_bytes(&hashed)), Ok(hashed));
}

#[test]
fn slices_of_plain_data_go_as_they_lie_in_memory() {
    let tiles = [Tile { height: -2, kind: [1, 2] }, Tile { height: 259, kind: [3, 4] }];
    let mut writer = BitWriter::new();
    Tile::encode_slice(&tiles, &mut writer);
    assert_eq!(writer.finish(), bytemuck::cast_slice::<_, u8>(&tiles));
    check(&tiles.to_vec(), &vec![tiles[1]]);
}

#[test]
fn a_type_can_bring_its_own_codec() {
    #[derive(Clone, Debug)]
    struct Even(u8);
    impl Wire for Even {
        fn encode(&self, writer: &mut BitWriter) {
            writer.write_bits((self.0 / 2).into(), 7);
        }
        fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            Ok(Self(reader.read_bits(7)? as u8 * 2))
        }
        fn schema() -> Schema {
            Schema::Named("Even")
        }
    }
    #[derive(Wire, Clone, Debug)]
    struct Pair(Even, bool);
    check(&Pair(Even(254), true), &Pair(Even(2), true));
    assert_eq!(wire::to_bytes(&Pair(Even(254), true)), [255]);
}

#[test]
fn the_schema_describes_the_encoding() {
    assert_eq!(
        Packed::schema().to_string(),
        "Packed { at: position Point, score: -1000..=5000, lean: -16..=15, velocity: [-20..=20 step 0.01; 2], \
         heading: angle 12, charge: Option<0..=1 step 0.125>, name: String max 6, hold: [u16] max 3 }"
    );
    let recursive = Order::<bool>::schema().to_string();
    assert!(
        recursive.starts_with("Order { Wait, Go { 0: bool, 1: 0..=7 }, Both { first: Order {"),
        "{recursive}"
    );
    assert!(recursive.contains("then: [recursive 0]"), "{recursive}");
}

/// The derive evaluates these as constants, so each panic is a compile error with that message.
#[test]
fn impossible_attributes_say_what_is_wrong() {
    let message =
        |make: fn()| *std::panic::catch_unwind(make).unwrap_err().downcast::<&str>().unwrap();
    assert!(
        message(|| _ = formats::IntRange::new::<u8>(0, 256)).contains("exceeds the field's type")
    );
    assert!(message(|| _ = formats::IntRange::new::<u8>(5, 1)).contains("lower bound first"));
    assert!(message(|| _ = formats::IntRange::bits::<u64>(0)).contains("from 1 to 64"));
    assert!(message(|| _ = formats::Quantized::new(0.0, 1.0, 0.0)).contains("above zero"));
    assert!(message(|| _ = formats::Angle::new(40)).contains("from 2 to 22"));
}

#[cfg(feature = "glam")]
#[test]
fn glam_types_and_arrays_are_the_same_on_the_wire() {
    use glam::{IVec2, Quat, Vec3};
    #[derive(Wire, Clone, Debug)]
    struct Body(
        #[wire(range = -8.0..=8.0, step = 0.5)] Vec3,
        #[wire(bits = 4)] IVec2,
        Quat,
        Vec<IVec2>,
    );
    mod arrays {
        #[derive(wakeline::Wire)]
        pub struct Body(
            #[wire(range = -8.0..=8.0, step = 0.5)] pub [f32; 3],
            #[wire(bits = 4)] pub [i32; 2],
            pub [f32; 4],
            pub Vec<[i32; 2]>,
        );
    }
    let body =
        Body(Vec3::new(1.5, -8.0, 0.0), IVec2::new(-3, 7), Quat::IDENTITY, vec![IVec2::NEG_ONE]);
    let twin = arrays::Body([1.5, -8.0, 0.0], [-3, 7], [0.0, 0.0, 0.0, 1.0], vec![[-1, -1]]);
    check(&body, &Body(Vec3::ZERO, IVec2::ZERO, Quat::IDENTITY, Vec::new()));
    assert_eq!(wire::to_bytes(&body), wire::to_bytes(&twin));
    assert_eq!(Body::schema().to_string(), arrays::Body::schema().to_string());
}
