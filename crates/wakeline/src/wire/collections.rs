//! Encodes strings and std's collections, so that a game's types can hold them.

#![allow(
    clippy::disallowed_types,
    reason = "hashed collections are sorted before they are written"
)]

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    convert::identity,
    hash::{BuildHasher, Hash},
    mem, vec,
};

use super::{
    BitReader, BitWriter, Blend, DecodeError, Schema, SchemaRef, Wire,
    formats::{Format, Native, decode_change, encode_change},
    patch,
};

/// Every item takes at least one bit, so that a short input cannot claim a long list.
#[inline]
pub(super) fn encode_item<T: Wire>(value: &T, writer: &mut BitWriter) {
    at_least_one_bit(writer, |writer| value.encode(writer));
}

#[inline]
pub(super) fn at_least_one_bit(writer: &mut BitWriter, write: impl FnOnce(&mut BitWriter)) {
    let before = writer.bit_len();
    write(writer);
    if writer.bit_len() == before {
        writer.write_bool(false);
    }
}

#[inline]
pub(super) fn decode_item<T: Wire>(reader: &mut BitReader<'_>) -> Result<T, DecodeError> {
    let before = reader.remaining();
    let value = T::decode(reader)?;
    if reader.remaining() == before {
        reader.read_bool()?;
    }
    Ok(value)
}

impl<T: Wire> Wire for Vec<T> {
    #[inline]
    fn encode(&self, writer: &mut BitWriter) {
        self.len().encode(writer);
        T::encode_slice(self, writer);
    }

    #[inline]
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let len = reader.read_len()?;
        reader.nested(|reader| T::decode_vec(len, reader))
    }

    fn schema() -> Schema {
        Schema::List(SchemaRef::of::<T>())
    }

    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        encode_list_delta(self, base, writer);
    }

    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        if patch::is_next(reader) {
            return patch::read(self, usize::MAX, reader, T::decode_delta);
        }
        let len = reader.read_len()?;
        self.truncate(len);
        reader.nested(|reader| {
            for value in self.iter_mut() {
                decode_change(&Native, value, reader)?;
            }
            self.append(&mut T::decode_vec(len - self.len(), reader)?);
            Ok(())
        })
    }

    fn same(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.same(b))
    }

    fn quantize(&mut self) {
        for value in self {
            value.quantize();
        }
    }

    fn blend(&mut self, from: &Self, to: &Self, by: &Blend) {
        // After an insertion or a removal, equal indices no longer mean the same thing.
        if self.len() == from.len() && self.len() == to.len() {
            for ((value, from), to) in self.iter_mut().zip(from).zip(to) {
                value.blend(from, to, by);
            }
        }
    }
}

impl Wire for String {
    #[inline]
    fn encode(&self, writer: &mut BitWriter) {
        self.len().encode(writer);
        writer.write_bytes(self.as_bytes());
    }

    #[inline]
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Self::from_utf8(Wire::decode(reader)?).or(Err(DecodeError::Invalid))
    }

    fn schema() -> Schema {
        Schema::Named("String")
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

/// The methods of `Wire` for a collection that goes as a count and then each item.
macro_rules! listed {
    ($item:ty) => {
        fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            let len = reader.read_len()?;
            reader.nested(|reader| (0..len).map(|_| decode_item::<$item>(reader)).collect())
        }

        fn schema() -> Schema {
            // Each item is boxed in the schema, because unlike a vector's they never go in bulk.
            Schema::List(SchemaRef::of::<Box<$item>>())
        }

        fn quantize(&mut self) {
            let quantized = |mut item: $item| {
                item.quantize();
                item
            };
            *self = mem::take(self).into_iter().map(quantized).collect();
        }
    };
}

impl<T: Wire> Wire for VecDeque<T> {
    listed!(T);

    fn encode(&self, writer: &mut BitWriter) {
        self.len().encode(writer);
        for item in self {
            encode_item(item, writer);
        }
    }

    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        let (new, old) = ((|at| &self[at], self.len()), (|at| &base[at], base.len()));
        if !patch::write_for_list(new, old, false, writer) {
            self.encode(writer);
        }
    }

    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        if !patch::is_next(reader) {
            *self = Self::decode(reader)?;
            return Ok(());
        }
        let mut items = mem::take(self).into();
        let result = patch::read(&mut items, usize::MAX, reader, T::decode_delta);
        *self = items.into();
        result
    }
}

/// `Wire` for a map, or for a set as a map to nothing. Entries go in the order of their keys, which every machine
/// agrees on. `$order` puts them in that order. The closures turn a borrowed item into an entry, an item into an entry, and an entry into an item.
macro_rules! keyed {
    ([$($generics:tt)*] $type:ty, $item:ty, $order:expr, $borrow:expr, $split:expr, $join:expr) => {
        impl<$($generics)*> Wire for $type {
            listed!($item);

            fn encode(&self, writer: &mut BitWriter) {
                encode_entries($order(self.iter().map($borrow)), writer);
            }

            fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
                let [new, old] = [self, base].map(|all| Vec::from_iter($order(all.iter().map($borrow))));
                if !patch::write_for_map(&new, &old, writer) {
                    encode_entries(new.into_iter(), writer);
                }
            }

            fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                if !patch::is_next(reader) {
                    *self = Self::decode(reader)?;
                    return Ok(());
                }
                let mut entries = $order(mem::take(self).into_iter().map($split)).collect();
                let result = patch::read(&mut entries, usize::MAX, reader, |entry, reader| {
                    entry.1.decode_delta(reader)
                });
                *self = entries.into_iter().map($join).collect();
                result
            }
        }
    };
}

fn sorted<K: Ord, V>(entries: impl Iterator<Item = (K, V)>) -> vec::IntoIter<(K, V)> {
    let mut entries: Vec<_> = entries.collect();
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    entries.into_iter()
}

fn encode_entries<'a, K: Wire + 'a, V: Wire + 'a>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
    writer: &mut BitWriter,
) {
    entries.len().encode(writer);
    for (key, value) in entries {
        at_least_one_bit(writer, |writer| {
            key.encode(writer);
            value.encode(writer);
        });
    }
}

keyed!([T: Wire + Ord] BTreeSet<T>, T, identity,
    |key| (key, &()), |key| (key, ()), |(key, ())| key);
keyed!([T: Wire + Ord + Hash, S: BuildHasher + Default] HashSet<T, S>, T, sorted,
    |key| (key, &()), |key| (key, ()), |(key, ())| key);
keyed!([K: Wire + Ord, V: Wire] BTreeMap<K, V>, (K, V), identity,
    identity, identity, identity);
keyed!([K: Wire + Ord + Hash, V: Wire, S: BuildHasher + Default] HashMap<K, V, S>, (K, V), sorted,
    identity, identity, identity);

/// `max_len` on a string or a vector. Longer values are cut, and longer input is refused.
pub struct MaxLen(usize);

impl MaxLen {
    /// From `max_len = len`.
    pub const fn new(len: usize) -> Self {
        assert!(len <= 1 << 30, "`max_len` must be at most 2^30");
        Self(len)
    }

    /// Checks the length that `reader` is about to give, before anything is allocated for it.
    fn check(&self, reader: &BitReader<'_>) -> Result<(), DecodeError> {
        if reader.clone().read_len()? <= self.0 { Ok(()) } else { Err(DecodeError::Invalid) }
    }

    fn of_text<'a>(&self, text: &'a str) -> &'a str {
        &text[..text.floor_char_boundary(self.0)]
    }

    fn of_list<'a, T>(&self, list: &'a [T]) -> &'a [T] {
        &list[..list.len().min(self.0)]
    }
}

/// The cap makes the length one of a few choices.
impl Format<String> for MaxLen {
    #[inline]
    fn encode(&self, value: &String, writer: &mut BitWriter) {
        let text = self.of_text(value);
        writer.write_choice(text.len(), self.0 + 1);
        writer.write_bytes(text.as_bytes());
    }

    #[inline(always)]
    fn decode(&self, reader: &mut BitReader<'_>) -> Result<String, DecodeError> {
        let len = reader.read_choice(self.0 + 1)?;
        String::from_utf8(super::plain::decode_vec(len, reader)?).or(Err(DecodeError::Invalid))
    }

    fn schema(&self) -> Schema {
        Schema::Capped { inner: String::schema().into(), max_len: self.0 }
    }

    fn encode_delta(&self, value: &String, _base: &String, writer: &mut BitWriter) {
        self.encode(value, writer);
    }

    fn decode_delta(
        &self,
        value: &mut String,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        *value = self.decode(reader)?;
        Ok(())
    }

    #[inline]
    fn same(&self, a: &String, b: &String) -> bool {
        a == b
    }

    fn quantize(&self, value: &mut String) {
        value.truncate(self.of_text(value).len());
    }
}

impl<T: Wire> Format<Vec<T>> for MaxLen {
    #[inline]
    fn decode(&self, reader: &mut BitReader<'_>) -> Result<Vec<T>, DecodeError> {
        self.check(reader)?;
        Wire::decode(reader)
    }

    fn schema(&self) -> Schema {
        Schema::Capped { inner: Vec::<T>::schema().into(), max_len: self.0 }
    }

    fn decode_delta(
        &self,
        values: &mut Vec<T>,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        if patch::is_next(reader) {
            return patch::read(values, self.0, reader, T::decode_delta);
        }
        self.check(reader)?;
        values.decode_delta(reader)
    }

    #[inline]
    fn same(&self, a: &Vec<T>, b: &Vec<T>) -> bool {
        a.same(b)
    }

    #[inline]
    fn encode(&self, values: &Vec<T>, writer: &mut BitWriter) {
        let values = self.of_list(values);
        values.len().encode(writer);
        T::encode_slice(values, writer);
    }

    fn encode_delta(&self, values: &Vec<T>, base: &Vec<T>, writer: &mut BitWriter) {
        encode_list_delta(self.of_list(values), self.of_list(base), writer);
    }

    fn quantize(&self, values: &mut Vec<T>) {
        values.truncate(self.0);
        values.quantize();
    }

    fn blend(&self, values: &mut Vec<T>, from: &Vec<T>, to: &Vec<T>, by: &Blend) {
        values.blend(from, to, by);
    }
}

fn encode_list_delta<T: Wire>(values: &[T], bases: &[T], writer: &mut BitWriter) {
    let (new, old) = ((|at| &values[at], values.len()), (|at| &bases[at], bases.len()));
    if patch::write_for_list(new, old, true, writer) {
        return;
    }
    values.len().encode(writer);
    for (value, base) in values.iter().zip(bases) {
        encode_change(&Native, value, base, writer);
    }
    T::encode_slice(values.get(bases.len()..).unwrap_or_default(), writer);
}
