//! A delta of a list, a set or a map that names only the entries that were changed, added or removed. Its cost follows
//! those, and not the collection's size.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{
    BitReader, BitWriter, DecodeError, Wire,
    collections::{at_least_one_bit, decode_item},
};

/// A collection's other delta starts with its length, and no length starts with so many zeros.
const MARK_BITS: u32 = 5;
/// How far ahead two lists are searched for where they agree again.
const LOOKAHEAD: usize = 4;
/// About what one entry, or the head of one run, takes. They only choose between the two forms of delta.
const ENTRY_BITS: usize = 8;
const RUN_BITS: usize = 12;

#[derive(Wire, Clone, Copy, PartialEq)]
enum Edit {
    Change,
    Add,
    Remove,
}

/// So many entries stay, and then so many have one edit.
struct Run {
    kept: usize,
    edit: Edit,
    count: usize,
}

#[derive(Default)]
struct Patch {
    runs: SmallVec<[Run; 4]>,
    /// How many entries have stayed since the last run.
    kept: usize,
}

impl Patch {
    fn add(&mut self, edit: Edit, count: usize) {
        match self.runs.last_mut() {
            _ if count == 0 => {}
            Some(last) if last.edit == edit && self.kept == 0 => last.count += count,
            _ => self.runs.push(Run { kept: std::mem::take(&mut self.kept), edit, count }),
        }
    }

    fn estimate_bits(&self) -> usize {
        let entries = |run: &Run| if run.edit == Edit::Remove { 0 } else { run.count };
        let runs = self.runs.iter().map(|run| RUN_BITS + entries(run) * ENTRY_BITS);
        MARK_BITS as usize + runs.sum::<usize>()
    }

    /// `entry` writes an entry of the new collection, as a delta from one of the old if it is given two indices.
    fn write(
        &self,
        writer: &mut BitWriter,
        mut entry: impl FnMut(usize, Option<usize>, &mut BitWriter),
    ) {
        writer.write_bits(0, MARK_BITS);
        let (mut new, mut old) = (0, 0);
        for &Run { kept, edit, count } in &self.runs {
            Some(edit).encode(writer);
            writer.write_gamma(kept as u64);
            writer.write_gamma(count as u64 - 1);
            (new, old) = (new + kept, old + kept);
            for _ in 0..count {
                match edit {
                    Edit::Change => entry(new, Some(old), writer),
                    Edit::Add => at_least_one_bit(writer, |writer| entry(new, None, writer)),
                    Edit::Remove => {}
                }
                new += usize::from(edit != Edit::Remove);
                old += usize::from(edit != Edit::Add);
            }
        }
        None::<Edit>.encode(writer);
    }
}

/// Writes a patch if that is likely to be shorter than the list's other delta, and says whether it did. That delta is
/// the whole list, unless it `has_item_deltas`.
pub(super) fn write_for_list<'a, T: Wire + 'a>(
    (new, new_len): (impl Fn(usize) -> &'a T, usize),
    (old, old_len): (impl Fn(usize) -> &'a T, usize),
    has_item_deltas: bool,
    writer: &mut BitWriter,
) -> bool {
    let shared = new_len.min(old_len);
    let head = (0..shared).take_while(|&at| new(at).same(old(at))).count();
    let is_tail = |back: &usize| new(new_len - 1 - back).same(old(old_len - 1 - back));
    let tail = (0..shared - head).take_while(is_tail).count();
    let (new_end, old_end) = (new_len - tail, old_len - tail);
    let agree = |n: usize, o: usize| n < new_end && o < old_end && new(n).same(old(o));
    let (mut patch, mut n, mut o) = (Patch { kept: head, ..Patch::default() }, head, head);
    while n < new_end && o < old_end {
        if agree(n, o) {
            patch.kept += 1;
            (n, o) = (n + 1, o + 1);
            continue;
        }
        let shift = |by| {
            let ways = [(Edit::Change, by, by), (Edit::Remove, 0, by), (Edit::Add, by, 0)];
            let found = ways.into_iter().find(|(_, on_new, on_old)| agree(n + on_new, o + on_old));
            found.map(|(edit, ..)| (edit, by))
        };
        let (edit, count) = (1..=LOOKAHEAD).find_map(shift).unwrap_or((Edit::Change, 1));
        patch.add(edit, count);
        n += if edit == Edit::Remove { 0 } else { count };
        o += if edit == Edit::Add { 0 } else { count };
    }
    patch.add(Edit::Remove, old_end - o);
    patch.add(Edit::Add, new_end - n);

    let other_bits = if has_item_deltas {
        let changed = (head..shared).filter(|&at| !new(at).same(old(at))).count();
        shared + (changed + new_len - shared) * ENTRY_BITS
    } else {
        new_len * ENTRY_BITS
    };
    let is_shorter = patch.estimate_bits() < other_bits;
    if is_shorter {
        patch.write(writer, |n, o, writer| match o {
            Some(o) => new(n).encode_delta(old(o), writer),
            None => new(n).encode(writer),
        });
    }
    is_shorter
}

/// The same for entries that are sorted by their keys, whose other delta is all of them.
pub(super) fn write_for_map<K: Wire + Ord, V: Wire>(
    new: &[(&K, &V)],
    old: &[(&K, &V)],
    writer: &mut BitWriter,
) -> bool {
    let (mut patch, mut n, mut o) = (Patch::default(), 0, 0);
    while let (Some((new_key, new_value)), Some((old_key, old_value))) = (new.get(n), old.get(o)) {
        let edit = match new_key.cmp(old_key) {
            Ordering::Less => Some(Edit::Add),
            Ordering::Equal if new_key.same(old_key) => {
                (!new_value.same(old_value)).then_some(Edit::Change)
            }
            Ordering::Equal | Ordering::Greater => Some(Edit::Remove),
        };
        match edit {
            Some(edit) => patch.add(edit, 1),
            None => patch.kept += 1,
        }
        n += usize::from(edit != Some(Edit::Remove));
        o += usize::from(edit != Some(Edit::Add));
    }
    patch.add(Edit::Remove, old.len() - o);
    patch.add(Edit::Add, new.len() - n);

    // An entry is a key and a value.
    let is_shorter = patch.estimate_bits() < new.len() * 2 * ENTRY_BITS;
    if is_shorter {
        patch.write(writer, |n, o, writer| match o {
            Some(o) => new[n].1.encode_delta(old[o].1, writer),
            None => {
                new[n].0.encode(writer);
                new[n].1.encode(writer);
            }
        });
    }
    is_shorter
}

pub(super) fn is_next(reader: &BitReader<'_>) -> bool {
    reader.clone().read_bits(MARK_BITS) == Ok(0)
}

/// Applies the patch that [is next](is_next) to entries in their order, and refuses to leave more than `most`. `change`
/// reads the delta of one. After an error the entries that the patch had not reached are as they were.
pub(super) fn read<T: Wire>(
    entries: &mut Vec<T>,
    most: usize,
    reader: &mut BitReader<'_>,
    change: impl Fn(&mut T, &mut BitReader<'_>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    reader.read_bits(MARK_BITS)?;
    let mut old = std::mem::take(entries).into_iter();
    // Each turn of each loop uses up an old entry or a bit, so no count can make much work.
    let result = reader.nested(|reader| {
        while let Some(edit) = Option::<Edit>::decode(reader)? {
            for _ in 0..reader.read_gamma()? {
                entries.push(old.next().ok_or(DecodeError::Invalid)?);
            }
            for _ in 0..=reader.read_gamma()? {
                match edit {
                    Edit::Add if entries.len() >= most => return Err(DecodeError::Invalid),
                    Edit::Add => entries.push(decode_item(reader)?),
                    Edit::Remove => _ = old.next().ok_or(DecodeError::Invalid)?,
                    Edit::Change => {
                        entries.push(old.next().ok_or(DecodeError::Invalid)?);
                        change(entries.last_mut().expect("one was just pushed"), reader)?;
                    }
                }
            }
        }
        Ok(())
    });
    entries.extend(old);
    if entries.len() > most {
        entries.truncate(most);
        return Err(DecodeError::Invalid);
    }
    result
}
