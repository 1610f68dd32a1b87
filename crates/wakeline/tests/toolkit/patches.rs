//! A change to one entry of a collection costs that entry, however large the collection is.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fmt::Debug,
};

use proptest::prelude::*;
use wakeline::{
    Wire,
    wire::{BitReader, BitWriter, DecodeError},
};

/// Checks that the delta gives `value`, and says how many bits it took.
#[track_caller]
fn delta_bits<T: Wire + Clone + PartialEq + Debug>(base: &T, value: &T) -> usize {
    let (mut writer, mut changed) = (BitWriter::new(), base.clone());
    value.encode_delta(base, &mut writer);
    let bits = writer.bit_len();
    let mut reader = BitReader::new(writer.finish());
    assert_eq!((changed.decode_delta(&mut reader), reader.finish()), (Ok(()), Ok(())));
    assert_eq!(&changed, value);
    bits
}

#[track_caller]
fn assert_cheap<T: Wire + Clone + PartialEq + Debug>(base: &T, edits: &[fn(&mut T)]) {
    for (index, edit) in edits.iter().enumerate() {
        let mut value = base.clone();
        edit(&mut value);
        let bits = delta_bits(base, &value);
        assert!(value != *base && bits <= 80, "edit {index} took {bits} bits");
    }
}

#[test]
fn one_entry_of_a_list_costs_a_few_bytes_wherever_it_is() {
    let list: Vec<u16> = (0..5000).collect();
    assert_cheap(
        &list,
        &[
            |list| list[2500] = 7,
            |list| list.insert(0, 7),
            |list| list.insert(4000, 7),
            |list| list.push(7),
            |list| _ = list.remove(0),
            |list| _ = list.drain(100..900),
            |list| list.rotate_left(1),
        ],
    );
    assert_cheap(&VecDeque::from(list), &[|queue| queue[9] = 1, |queue| queue.rotate_left(1)]);
    assert_cheap(&vec![0_u8; 5000], &[|zeros| [zeros[10], zeros[4000]] = [1, 2]]);
}

#[test]
#[expect(clippy::disallowed_types, reason = "hashed collections are what is tested")]
fn one_entry_of_a_map_or_a_set_costs_a_few_bytes() {
    macro_rules! check {
        ($map:ident, $set:ident) => {
            let map: std::collections::$map<u16, (u8, String)> =
                (0..2000).map(|key| (2 * key, (1, "a long name".into()))).collect();
            assert_cheap(
                &map,
                &[
                    |map| map.get_mut(&1000).unwrap().0 = 9,
                    |map| _ = map.insert(1001, (2, "A".into())),
                    |map| _ = map.remove(&0),
                ],
            );
            let set: std::collections::$set<u16> = map.into_keys().collect();
            assert_cheap(&set, &[|set| _ = set.insert(77), |set| _ = set.remove(&3998)]);
        };
    }
    check!(BTreeMap, BTreeSet);
    check!(HashMap, HashSet);
}

#[test]
fn a_patch_cannot_grow_a_list_past_its_cap() {
    #[derive(Wire)]
    struct Capped(#[wire(max_len = 100)] Vec<u8>);
    let (full, mut writer) = (Vec::from_iter(0..100_u8), BitWriter::new());
    ([&[200][..], &full].concat(),).encode_delta(&(full.clone(),), &mut writer);
    assert!(writer.bit_len() < 32);
    let mut capped = Capped(full);
    let result = capped.decode_delta(&mut BitReader::new(writer.finish()));
    assert_eq!((result, capped.0.len()), (Err(DecodeError::Invalid), 100));
}

#[test]
fn a_patch_that_does_not_fit_leaves_the_entries_that_it_did_not_reach() {
    let (long, mut writer) = (Vec::from_iter(0..100_u8), BitWriter::new());
    long[..99].to_vec().encode_delta(&long, &mut writer);
    let (mut list, mut set) = (vec![1_u8, 2], BTreeSet::from([1_u8, 2]));
    assert!(list.decode_delta(&mut BitReader::new(writer.finish())).is_err());
    assert!(set.decode_delta(&mut BitReader::new(writer.finish())).is_err());
    assert_eq!((list, set), (vec![1, 2], [1, 2].into()));
}

proptest! {
    #[test]
    fn any_few_edits_read_back(
        base in prop::collection::vec(0_u8..6, 0..200),
        edits in prop::collection::vec((0..3, any::<prop::sample::Index>(), any::<u8>()), 0..6),
    ) {
        let map: BTreeMap<u8, Vec<u8>> = (0..).zip(base.chunks(3).map(Vec::from)).collect();
        let (mut list, mut changed_map) = (base.clone(), map.clone());
        for &(edit, index, item) in &edits {
            let (at, key) = (index.index(list.len() + 1), index.index(80) as u8);
            match edit {
                0 => {
                    list.insert(at, item);
                    changed_map.entry(key).or_default().push(item);
                }
                1 if at < list.len() => list[at] = item,
                _ => {
                    list.drain(at..list.len().min(at + usize::from(item % 8)));
                    changed_map.remove(&key);
                }
            }
        }
        delta_bits(&base, &list);
        delta_bits(&VecDeque::from(base), &VecDeque::from(list));
        prop_assert!(delta_bits(&map, &changed_map) <= 16 + 90 * edits.len());
        let [set, changed_set] = [map, changed_map].map(|map| BTreeSet::from_iter(map.into_keys()));
        delta_bits(&set, &changed_set);
    }

    #[test]
    fn no_patch_panics_or_adds_more_entries_than_it_has_bits(mut bytes in prop::collection::vec(any::<u8>(), 1..40)) {
        bytes[0] &= 0b1110_0000;
        let (mut units, mut map) = (vec![(); 20], BTreeMap::from([(1_u8, vec![2_u8]), (3, vec![])]));
        _ = units.decode_delta(&mut BitReader::new(&bytes));
        _ = map.decode_delta(&mut BitReader::new(&bytes));
        prop_assert!(units.len() <= 20 + 8 * bytes.len() && map.len() <= 2 + bytes.len());
    }
}
