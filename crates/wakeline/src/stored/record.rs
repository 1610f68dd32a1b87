//! Frames a file as a preamble and records. Each record is compressed and has checksums, so that damage is found before
//! anything is unpacked, and is told apart from a file that was cut short.

use std::ops::Range;

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    bytes::{MAX_BYTES, Plain, Reader, Writer},
    error::FileError,
};

const COMPRESSION_LEVEL: u8 = 6;
/// The bytes of a header's fields: its sort, tick and count, the body's length packed and unpacked, and its checksum.
const FIELD_BYTES: [usize; 6] = [1, 6, 1, 4, 4, 4];
const FIELDS_BYTES: usize = 20;
/// With the checksum of the fields.
const HEADER_BYTES: usize = FIELDS_BYTES + 2;

/// One sort of file.
pub(crate) struct Format {
    magic: [u8; 8],
    version: u16,
    name: &'static str,
}

pub(crate) const WORLD: Format =
    Format { magic: *b"WKLNSAVE", version: 1, name: "a save of a world" };
pub(crate) const PLAYER: Format =
    Format { magic: *b"WKLNPLYR", version: 1, name: "a save of a player's actors" };
pub(crate) const REPLAY: Format = Format { magic: *b"WKLNPLAY", version: 1, name: "a replay" };

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sort {
    /// The rules that a replay was made under.
    Rules,
    /// A world as its tick left it.
    World,
    /// What happened in so many ticks, from its own on.
    Ticks,
}

/// A record in a file, whose checksums hold.
pub(crate) struct Record {
    pub(crate) sort: Sort,
    pub(crate) tick: u64,
    pub(crate) count: u8,
    body: Range<usize>,
    unpacked_len: usize,
}

impl Format {
    pub(crate) fn preamble(&self) -> Vec<u8> {
        [&self.magic[..], &self.version.to_le_bytes()].concat()
    }

    /// Gives where the first record starts.
    pub(crate) fn check(&self, file: &[u8]) -> Result<usize, FileError> {
        let rest = file.strip_prefix(&self.magic).ok_or(FileError::Foreign(self.name))?;
        match rest.first_chunk().copied().map(u16::from_le_bytes) {
            Some(version) if version == self.version => Ok(self.magic.len() + 2),
            Some(version) if version > self.version => Err(FileError::Newer(version)),
            _ => Err(FileError::Damaged),
        }
    }

    /// A file of one record.
    pub(crate) fn write(&self, world: &impl Plain) -> Result<Vec<u8>, FileError> {
        let mut file = self.preamble();
        append(&mut file, (Sort::World, 0, 1), &Writer::of(world))?;
        Ok(file)
    }

    pub(crate) fn read<T: Plain>(&self, file: &[u8]) -> Result<T, FileError> {
        let record = Record::at(file, self.check(file)?)?.filter(|it| it.end() == file.len());
        record.ok_or(FileError::Damaged)?.read_one(file)
    }
}

pub(crate) fn append(
    file: &mut Vec<u8>,
    (sort, tick, count): (Sort, u64, u8),
    body: &Writer,
) -> Result<(), FileError> {
    let (body, start) = (body.bytes()?, file.len());
    let packed = compress_to_vec(body, COMPRESSION_LEVEL);
    let fields =
        [sort as u64, tick, count.into(), packed.len() as u64, body.len() as u64, xxh3_64(&packed)];
    for (field, len) in fields.into_iter().zip(FIELD_BYTES) {
        file.extend(&field.to_le_bytes()[..len]);
    }
    file.extend((xxh3_64(&file[start..]) as u16).to_le_bytes());
    file.extend(packed);
    Ok(())
}

impl Record {
    /// It gives nothing if the file ends before the record does. A crash can leave zeros in place of the end.
    pub(crate) fn at(file: &[u8], start: usize) -> Result<Option<Self>, FileError> {
        let broken = |end: usize| {
            let is_cut = file.get(end - 1..).is_none_or(|rest| rest.iter().all(|&byte| byte == 0));
            if is_cut { Ok(None) } else { Err(FileError::Damaged) }
        };
        let Some(header) = file[start..].first_chunk::<HEADER_BYTES>() else { return Ok(None) };
        let (mut fields, check) = header.split_at(FIELDS_BYTES);
        if (xxh3_64(fields) as u16).to_le_bytes() != check {
            return broken(start + HEADER_BYTES);
        }
        let [sort, tick, count, packed_len, unpacked_len, checksum] = FIELD_BYTES.map(|len| {
            let field = fields.split_off(..len).expect("a header has all its fields");
            field.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
        });
        if unpacked_len > MAX_BYTES as u64 || packed_len > 2 * MAX_BYTES as u64 {
            return Err(FileError::TooLarge);
        }
        let body = start + HEADER_BYTES..start + HEADER_BYTES + packed_len as usize;
        if file.get(body.clone()).is_none_or(|packed| xxh3_64(packed) as u32 != checksum as u32) {
            return broken(body.end);
        }
        let sort = *[Sort::Rules, Sort::World, Sort::Ticks]
            .get(sort as usize)
            .ok_or(FileError::Damaged)?;
        Ok(Some(Self { sort, tick, count: count as u8, body, unpacked_len: unpacked_len as usize }))
    }

    pub(crate) fn end(&self) -> usize {
        self.body.end
    }

    pub(crate) fn read_all<T: Plain>(&self, file: &[u8]) -> Result<Vec<T>, FileError> {
        Reader::all(&self.unpack(file)?, self.count.into())
    }

    pub(crate) fn read_one<T: Plain>(&self, file: &[u8]) -> Result<T, FileError> {
        Reader::one(&self.unpack(file)?)
    }

    fn unpack(&self, file: &[u8]) -> Result<Vec<u8>, FileError> {
        decompress_to_vec_with_limit(&file[self.body.clone()], self.unpacked_len)
            .or(Err(FileError::Damaged))
    }
}

#[test]
fn a_record_is_unpacked_no_further_than_its_header_says_or_the_limit_allows() {
    let text = "a".repeat(1000);
    let read_with_len = |unpacked_len: usize| {
        let mut file = WORLD.write(&text).unwrap();
        let header = &mut file[WORLD.preamble().len()..][..HEADER_BYTES];
        let start: usize = FIELD_BYTES[..4].iter().sum();
        header[start..][..4].copy_from_slice(&(unpacked_len as u32).to_le_bytes());
        let check = xxh3_64(&header[..FIELDS_BYTES]) as u16;
        header[FIELDS_BYTES..].copy_from_slice(&check.to_le_bytes());
        WORLD.read::<String>(&file)
    };
    assert_eq!(read_with_len(1002).as_ref(), Ok(&text));
    assert_eq!(read_with_len(1001), Err(FileError::Damaged));
    assert_eq!(read_with_len(MAX_BYTES + 1), Err(FileError::TooLarge));
}
