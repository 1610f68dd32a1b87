//! Bit-packed values, deltas and the schema.

use wakeline::{
    Wire,
    wire::{self, BitReader, BitWriter, DecodeError},
};

#[derive(Wire, Clone, Debug, PartialEq)]
enum Rig {
    Oars,
    Sails(#[wire(range = 1..=4)] u8),
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Ship {
    #[wire(max_len = 15)]
    name: String,
    #[wire(range = -10.0..=10.0, step = 0.05)]
    velocity: [f32; 2],
    #[wire(angle = 10)]
    heading: f32,
    rig: Rig,
}

fn main() -> Result<(), DecodeError> {
    println!("{}", Ship::schema());

    let mut ship =
        Ship { name: "Tern".into(), velocity: [3.21, -0.4], heading: 1.0, rig: Rig::Oars };
    // Rounded as the wire rounds it, so that encoding loses nothing more.
    ship.quantize();
    let bytes = wire::to_bytes(&ship);
    let mut copy: Ship = wire::from_bytes(&bytes)?;
    println!("{} bytes hold {copy:?}", bytes.len());

    let refitted = Ship { rig: Rig::Sails(2), ..ship.clone() };
    let mut delta = BitWriter::new();
    refitted.encode_delta(&ship, &mut delta);
    println!("The refit takes {} bits.", delta.bit_len());
    copy.decode_delta(&mut BitReader::new(delta.finish()))?;
    assert_eq!(copy, refitted);

    println!("Cut short, it gives {:?}.", wire::from_bytes::<Ship>(&bytes[..3]));
    Ok(())
}
