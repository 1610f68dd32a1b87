//! How frames lie in a datagram: one segment that leads it, after any that help to make up for losses.
//!
//! A frame's last zero bits are left out, and its reader puts them back. So a frame in which nothing
//! happened has no bytes, and two frames of any lengths can be XORed.

use crate::{
    protocol::{packet::play::SegmentNumber, unary::unary},
    wire::{BitReader, BitWriter, DecodeError, Wire, bit_width},
};

/// The most zero bytes that a frame loses.
pub(crate) const MAX_TRIMMED_BYTES: usize = 400;
/// The most that an earlier segment, or the parity, adds to its bytes.
pub(crate) const SEGMENT_OVERHEAD_BYTES: usize = 7;
/// The most empty frames that a datagram can stand for.
pub(crate) const MAX_QUIET_FRAMES: usize = 63;

unary! {
    Part {
        /// The rest of the datagram is the lead, and it ends a frame.
        Frame,
        /// A new segment just before the lead, or before the last of these: whether it ends a frame, and its bytes.
        Earlier,
        /// The XOR of the two segments before the lead.
        Parity,
        /// So many segments before the lead are empty frames.
        Quiet,
        /// Another segment: by how much its number is lower, whether it ends a frame, and its bytes.
        Other,
        /// The rest of the datagram is the lead, and its frame goes on.
        Piece
    }
}

/// A frame, or a part of one that fits a datagram.
#[derive(Clone)]
pub(crate) struct Segment<Bytes> {
    pub(crate) number: u64,
    pub(crate) ends_frame: bool,
    pub(crate) bytes: Bytes,
}

/// What a datagram of segments holds.
pub(crate) struct Segments {
    pub(crate) lead: Segment<Vec<u8>>,
    pub(crate) quiet: usize,
    /// How many of the others are new, and come just before the lead.
    pub(crate) earlier: usize,
    pub(crate) parity: Option<Vec<u8>>,
    pub(crate) others: Vec<Segment<Vec<u8>>>,
}

#[inline]
pub(crate) fn trimmed(frame: &[u8]) -> &[u8] {
    let zeros = frame.iter().rev().take(MAX_TRIMMED_BYTES).take_while(|&&byte| byte == 0).count();
    &frame[..frame.len() - zeros]
}

/// As long as the longer of the two.
pub(crate) fn xor<'a>(a: &'a [u8], b: &'a [u8]) -> impl Iterator<Item = u8> {
    let at = |bytes: &[u8], index| bytes.get(index).copied().unwrap_or(0);
    (0..a.len().max(b.len())).map(move |index| at(a, index) ^ at(b, index))
}

/// Writes segments that follow each other, and are all new. The last is the lead.
pub(crate) fn write_run(run: &[Segment<&[u8]>], writer: &mut BitWriter) {
    let (lead, earlier) = run.split_last().expect("a datagram has a segment");
    SegmentNumber::of(lead.number).encode(writer);
    let is_quiet = |segment: &Segment<&[u8]>| segment.ends_frame && segment.bytes.is_empty();
    if (2..=MAX_QUIET_FRAMES).contains(&earlier.len()) && earlier.iter().all(is_quiet) {
        Part::Quiet.write(writer);
        earlier.len().encode(writer);
    } else {
        for Segment { ends_frame, bytes, .. } in earlier.iter().rev() {
            Part::Earlier.write(writer);
            (*ends_frame, bytes.len()).encode(writer);
            writer.write_bytes(bytes);
        }
    }
    write_lead(lead, writer);
}

#[inline]
pub(crate) fn write_segments<'a>(
    lead: Segment<&[u8]>,
    parity_of: Option<[&[u8]; 2]>,
    others: impl Iterator<Item = Segment<&'a [u8]>>,
    writer: &mut BitWriter,
) {
    SegmentNumber::of(lead.number).encode(writer);
    if let Some([a, b]) = parity_of {
        Part::Parity.write(writer);
        a.len().max(b.len()).encode(writer);
        for byte in xor(a, b) {
            byte.encode(writer);
        }
    }
    for Segment { number, ends_frame, bytes } in others {
        Part::Other.write(writer);
        (lead.number.wrapping_sub(number + 1) as i64, ends_frame, bytes.len()).encode(writer);
        writer.write_bytes(bytes);
    }
    write_lead(&lead, writer);
}

#[inline]
fn write_lead(lead: &Segment<&[u8]>, writer: &mut BitWriter) {
    if lead.ends_frame { Part::Frame } else { Part::Piece }.write(writer);
    match lead.bytes.split_last().filter(|&(&last, _)| lead.ends_frame && last != 0) {
        Some((&last, rest)) => {
            writer.write_bytes(rest);
            writer.write_bits(last.into(), bit_width(last.into()));
        }
        None => writer.write_bytes(lead.bytes),
    }
}

/// `expected` is the number of the next segment that the reader needs.
pub(crate) fn read_segments(
    mut reader: BitReader<'_>,
    expected: u64,
) -> Result<Segments, DecodeError> {
    let number = SegmentNumber::decode(&mut reader)?.near(expected);
    let (mut quiet, mut earlier, mut parity, mut others) = (0, 0, None, Vec::new());
    let ends_frame = loop {
        match Part::read(&mut reader)? {
            Part::Frame => break true,
            Part::Piece => break false,
            Part::Parity => parity = Some(Vec::decode(&mut reader)?),
            Part::Quiet => quiet = usize::decode(&mut reader)?,
            Part::Earlier => {
                let (ends_frame, bytes) = Wire::decode(&mut reader)?;
                earlier += 1;
                others.push(Segment {
                    number: number.wrapping_sub(earlier as u64),
                    ends_frame,
                    bytes,
                });
            }
            Part::Other => {
                let (back, ends_frame, bytes) = <(i64, bool, Vec<u8>)>::decode(&mut reader)?;
                others.push(Segment {
                    number: number.wrapping_sub(back as u64).wrapping_sub(1),
                    ends_frame,
                    bytes,
                });
            }
        }
    };
    if quiet > MAX_QUIET_FRAMES {
        return Err(DecodeError::Invalid);
    }
    let mut bytes = u8::decode_vec(reader.remaining() / 8, &mut reader)?;
    if ends_frame {
        bytes.push(reader.read_bits(reader.remaining() as u32)? as u8);
    }
    reader.finish()?;
    Ok(Segments { lead: Segment { number, ends_frame, bytes }, quiet, earlier, parity, others })
}
