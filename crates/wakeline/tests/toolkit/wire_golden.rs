//! The bytes must never depend on the platform, or change by accident. The expected bits are
//! spelled out from `docs/protocol.md`, in the order in which they are written.

use wakeline::{
    Point, Stick, Wire,
    wire::{self, BitWriter},
};

use crate::wire::{Order, Packed, Tile};

fn bits(write: impl FnOnce(&mut BitWriter)) -> String {
    let mut writer = BitWriter::new();
    write(&mut writer);
    let len = writer.bit_len();
    writer
        .finish()
        .iter()
        .flat_map(|byte| (0..8).map(move |bit| char::from(b'0' + (byte >> bit & 1))))
        .take(len)
        .collect()
}

#[track_caller]
fn golden(value: impl Wire, expected: &str) {
    assert_eq!(bits(|writer| value.encode(writer)), expected.replace(' ', ""));
}

#[test]
fn fixed_width_numbers_are_little_endian() {
    assert_eq!(wire::to_bytes(&(0x12_u8, -2_i16, 1.0_f32)), [0x12, 0xfe, 0xff, 0, 0, 0x80, 0x3f]);
    assert_eq!(wire::to_bytes(&-2.0_f64), [0, 0, 0, 0, 0, 0, 0, 0xc0]);
    assert_eq!(wire::to_bytes(&Stick::new(1.0, 0.0)), [0xe7]);
}

#[test]
fn varints_are_a_width_and_then_the_bits_below_the_top_one() {
    golden(0_u32, "1 00");
    golden(1_usize, "1 10");
    golden(6_u64, "1 11 01");
    golden(300_u32, "01 101 00110100");
    golden(-3_i32, "1 11 10");
    golden(u64::MAX, &format!("00001 001000 {}", "1".repeat(63)));
}

#[test]
fn containers_are_a_count_and_then_their_items() {
    golden(None::<u8>, "0");
    golden(Some(true), "1 1");
    golden(String::from("Hi"), "1 01 0 00010010 10010110");
    golden(vec![1_u32], "1 10 10000000 00000000 00000000 00000000");
    golden(vec![(), ()], "1 01 0 0 0");
    golden(vec![Tile { height: 1, kind: [2, 3] }], "1 10 10000000 00000000 01000000 11000000");
}

#[test]
fn variants_are_numbered_in_truncated_binary() {
    golden(Order::<bool>::Wait, "0");
    golden(Order::Go(true, 6), "10 1 011");
    golden(Order::<bool>::Both { first: Order::Wait.into(), then: Vec::new() }, "11 0 100");
}

#[test]
fn attributes_count_from_the_bottom_of_their_range() {
    let value = Packed {
        at: Point::new(3.0 / 1024.0, -1.0 / 1024.0),
        score: -999,
        lean: -14,
        velocity: [-19.97, 0.0],
        heading: -std::f32::consts::FRAC_PI_2,
        charge: Some(0.5),
        ..Packed::default()
    };
    golden(
        value.clone(),
        "111 011 100   1000000000000  01000  110000000000 000010111110  000000000011  1 0010  00  100",
    );
    let changed = Packed { score: -1000, charge: None, ..value.clone() };
    assert_eq!(
        bits(|writer| changed.encode_delta(&value, writer)),
        "0 1110 0 0 0 10 0 0".replace(' ', "")
    );
}
