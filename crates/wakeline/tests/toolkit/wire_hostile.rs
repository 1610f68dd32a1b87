//! Decoding what no encoder made.

use std::collections::BTreeMap;

use proptest::prelude::*;
use wakeline::{
    Point, Wire,
    wire::{self, BitReader, BitWriter, DecodeError},
};

use crate::wire::{Order, Packed, Tile};

/// Whatever decodes is a value that could have been sent.
fn decode_anything<T: Wire>(bytes: &[u8], mut base: T) {
    _ = base.decode_delta(&mut BitReader::new(bytes));
    if let Ok(value) = T::decode(&mut BitReader::new(bytes)) {
        assert!(wire::from_bytes::<T>(&wire::to_bytes(&value)).unwrap().same(&value));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn random_bytes_never_panic(bytes in prop::collection::vec(prop_oneof![any::<u8>(), Just(0), Just(255)], 0..64)) {
        decode_anything(&bytes, Packed::default());
        decode_anything(&bytes, Order::Go(1_i64, 1));
        decode_anything(&bytes, Point::new(Point::LIMIT, -Point::LIMIT));
        decode_anything(&bytes, (vec![[0.5_f32; 2]], 'a', std::time::Duration::ZERO));
        decode_anything(&bytes, BTreeMap::<u8, Vec<String>>::new());
        decode_anything(&bytes, Vec::<Tile>::new());
    }
}

#[test]
fn every_cut_and_any_extra_byte_is_an_error() {
    let mut bytes =
        wire::to_bytes(&Packed { name: "Eider".into(), hold: vec![7], ..Packed::default() });
    for len in 0..bytes.len() {
        assert_eq!(wire::from_bytes::<Packed>(&bytes[..len]), Err(DecodeError::Truncated));
    }
    bytes.push(0);
    assert_eq!(wire::from_bytes::<Packed>(&bytes), Err(DecodeError::Trailing));
}

#[test]
fn values_outside_their_type_are_refused() {
    #[derive(Wire, Debug, PartialEq)]
    struct Die(#[wire(range = 1..=6)] u8);
    #[derive(Wire, Debug, PartialEq)]
    struct Initials(#[wire(max_len = 2)] Vec<u8>);
    assert_eq!(wire::from_bytes::<Die>(&[6]), Err(DecodeError::Invalid));
    assert_eq!(
        wire::from_bytes::<Initials>(&wire::to_bytes(&String::from("abc"))),
        Err(DecodeError::Invalid)
    );
    assert_eq!(
        wire::from_bytes::<String>(&wire::to_bytes(&vec![0xff_u8])),
        Err(DecodeError::Invalid)
    );
    assert_eq!(wire::from_bytes::<u32>(&wire::to_bytes(&u64::MAX)), Err(DecodeError::Invalid));
    assert_eq!(
        wire::from_bytes::<Point>(&[&[0b1001_0000, 0][..], &[255; 16]].concat()),
        Err(DecodeError::Invalid)
    );
}

#[test]
fn a_length_that_promises_too_much_allocates_no_more_than_the_input() {
    fn allocated<T: Wire>(claimed_len: u64) -> u64 {
        let mut writer = BitWriter::new();
        writer.write_varint(claimed_len);
        writer.write_bytes(&[0; 100]);
        let bytes = writer.into_bytes();
        allocation_counter::measure(|| assert!(wire::from_bytes::<T>(&bytes).is_err())).bytes_total
    }
    for claimed_len in [u64::MAX, 1 << 32, 800] {
        let each = [
            allocated::<String>(claimed_len),
            allocated::<Vec<u64>>(claimed_len),
            allocated::<Vec<[Tile; 1000]>>(claimed_len),
            allocated::<Vec<Packed>>(claimed_len),
            allocated::<BTreeMap<u64, u64>>(claimed_len),
        ];
        assert!(each.iter().all(|&bytes| bytes <= 128), "{claimed_len}: {each:?}");
    }
    assert_eq!(allocated::<Vec<()>>(1 << 40), 0);
}

#[test]
fn nesting_is_bounded() {
    #[derive(Wire, Debug, PartialEq)]
    struct Chain(Option<Box<Chain>>);
    let chain = |depth| (0..depth).fold(Chain(None), |inner, _| Chain(Some(inner.into())));
    assert_eq!(wire::from_bytes(&wire::to_bytes(&chain(64))), Ok(chain(64)));
    assert_eq!(wire::from_bytes::<Chain>(&vec![255; 1 << 20]), Err(DecodeError::TooDeep));
}
