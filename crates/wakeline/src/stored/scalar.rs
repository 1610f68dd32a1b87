//! Reads and writes the values that have no parts, by their nodes, so that each can take another type or precision.

use std::time::Duration;

use super::shape::Node;
use crate::{
    math::Point,
    wire::{
        BitReader, BitWriter, DecodeError, Wire, bit_width,
        formats::{Angle, Format, MaxLen},
        integer, nearest,
    },
};

pub(super) enum Scalar {
    Integer(i128),
    Number(f64),
    Text(String),
    /// One that fits only its own type, with the name of that and its encoding.
    Other(&'static str, BitWriter),
}

/// A node that has no parts, where it stands.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    pub(super) node: &'a Node,
    /// Whether an integer has its full width here.
    pub(super) is_bulk: bool,
    pub(super) max_len: Option<usize>,
}

type Copier = fn(&mut BitReader<'_>, &mut BitWriter) -> Result<(), DecodeError>;

fn copy<T: Wire>(reader: &mut BitReader<'_>, writer: &mut BitWriter) -> Result<(), DecodeError> {
    T::decode(reader).map(|value| value.encode(writer))
}

type WriteZero = fn(&mut BitWriter);

const OTHERS: [(&str, Copier, WriteZero); 7] = [
    ("bool", copy::<bool>, |writer| false.encode(writer)),
    ("char", copy::<char>, |writer| '\0'.encode(writer)),
    ("u128", copy::<u128>, |writer| 0_u128.encode(writer)),
    ("i128", copy::<i128>, |writer| 0_i128.encode(writer)),
    ("Duration", copy::<Duration>, |writer| Duration::ZERO.encode(writer)),
    ("Point", copy::<Point>, |writer| Point::ORIGIN.encode(writer)),
    ("Stick", copy::<u8>, |writer| 0x77_u8.encode(writer)),
];

/// The lowest multiple of the step, and how many are above it.
fn steps([min, max, step]: [f64; 3]) -> (i64, u64) {
    (nearest(min / step), nearest(max / step).abs_diff(nearest(min / step)))
}

impl Leaf<'_> {
    /// It gives nothing for a type that has a codec of its own.
    pub(super) fn read(self, reader: &mut BitReader<'_>) -> Result<Option<Scalar>, DecodeError> {
        Ok(Some(match *self.node {
            Node::Range(min, span) => {
                Scalar::Integer(min + i128::from(reader.read_bits(bit_width(span))?))
            }
            Node::Quantized(format @ [.., step]) => {
                let (lowest, span) = steps(format);
                Scalar::Number(
                    lowest.wrapping_add_unsigned(reader.read_bits(bit_width(span))?) as f64 * step,
                )
            }
            Node::Angle(bits) => Scalar::Number(Angle::new(bits).decode(reader)?),
            Node::Named(ref name) => match (name.as_str(), integer(name, self.is_bulk)) {
                ("f32", _) => Scalar::Number(f32::decode(reader)?.into()),
                ("f64", _) => Scalar::Number(Wire::decode(reader)?),
                ("String", _) => Scalar::Text(match self.max_len {
                    Some(max_len) => MaxLen::new(max_len).decode(reader)?,
                    None => Wire::decode(reader)?,
                }),
                (_, Some((min, max, Some(bits)))) => Scalar::Integer(
                    (i128::from(reader.read_bits(bits)?) - min) % (max - min + 1) + min,
                ),
                (_, Some((0, ..))) => Scalar::Integer(reader.read_varint()?.into()),
                (_, Some(_)) => Scalar::Integer(reader.read_signed()?.into()),
                (name, None) => {
                    let Some(&(name, copy, _)) = OTHERS.iter().find(|it| it.0 == name) else {
                        return Ok(None);
                    };
                    let mut bits = BitWriter::new();
                    copy(reader, &mut bits)?;
                    Scalar::Other(name, bits)
                }
            },
            _ => return Ok(None),
        }))
    }

    /// It rounds to a precision, but gives nothing for a fraction as an integer, or a value of another sort or out of range.
    pub(super) fn write(self, value: &Scalar, writer: &mut BitWriter) -> Option<()> {
        let number = match *value {
            Scalar::Integer(value) => Some(value as f64),
            Scalar::Number(value) => Some(value),
            _ => None,
        };
        let finite = number.filter(|number| number.is_finite());
        let whole = match *value {
            Scalar::Integer(value) => Some(value),
            _ => {
                finite.filter(|&number| libm::round(number) == number).map(|number| number as i128)
            }
        };
        let mut write_code = |code: Option<i128>, span: u64| {
            let code = u64::try_from(code?).ok().filter(|&code| code <= span);
            code.map(|code| writer.write_bits(code, bit_width(span)))
        };
        match *self.node {
            Node::Range(min, span) => write_code(whole?.checked_sub(min), span)?,
            Node::Quantized(format @ [.., step]) => {
                let (lowest, span) = steps(format);
                write_code(
                    Some(i128::from(nearest(finite? * (1.0 / step))) - i128::from(lowest)),
                    span,
                )?;
            }
            Node::Angle(bits) => Angle::new(bits).encode(&finite?, writer),
            Node::Named(ref name) => match (name.as_str(), value) {
                ("f32", _) => number
                    .map(|it| it as f32)
                    .filter(|it| it.is_finite() == finite.is_some())?
                    .encode(writer),
                ("f64", _) => number?.encode(writer),
                ("String", Scalar::Text(text)) => match self.max_len {
                    Some(max_len) if text.len() > max_len => return None,
                    Some(max_len) => MaxLen::new(max_len).encode(text, writer),
                    None => text.encode(writer),
                },
                (name, Scalar::Other(own, bits)) if name == *own => writer.append(bits),
                (name, _) => {
                    let (min, max, bits) = integer(name, self.is_bulk)?;
                    let value = whole.filter(|&it| {
                        (min..=max).contains(&it) && !(it == 0 && name.starts_with("NonZero"))
                    })?;
                    match bits {
                        Some(bits) => writer.write_bits(value as u64, bits),
                        None if min == 0 => writer.write_varint(value as u64),
                        None => writer.write_signed(value as i64),
                    }
                }
            },
            _ => return None,
        }
        Some(())
    }

    /// The value of a field that has been added: zero, or the nearest to that. Some types have none.
    pub(super) fn write_zero(self, writer: &mut BitWriter) -> Option<()> {
        let zero = match *self.node {
            Node::Range(min, span) => Scalar::Integer(0.clamp(min, min + i128::from(span))),
            Node::Quantized([min, max, _]) => Scalar::Number(0_f64.max(min).min(max)),
            Node::Named(ref name) if name == "String" => Scalar::Text(String::new()),
            Node::Named(ref name) => match OTHERS.iter().find(|it| it.0 == name) {
                Some((.., write_zero)) => {
                    write_zero(writer);
                    return Some(());
                }
                None => Scalar::Integer(0),
            },
            _ => Scalar::Integer(0),
        };
        self.write(&zero, writer)
    }
}
