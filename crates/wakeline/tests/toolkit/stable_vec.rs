//! The stable vector, compared with a map.

use proptest::{prelude::*, sample::Index};
use slotmap::SlotMap;
use wakeline::StableVec;

#[derive(Clone, Debug)]
enum Op {
    Insert(u8),
    Remove(Index),
    Change(Index, u8),
    RetainBelow(u8),
    Clear,
    Reclone,
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
        20 => any::<u8>().prop_map(Op::Insert),
        14 => any::<Index>().prop_map(Op::Remove),
        4 => any::<(Index, u8)>().prop_map(|(index, value)| Op::Change(index, value)),
        1 => any::<u8>().prop_map(Op::RetainBelow),
        1 => Just(Op::Clear),
        1 => Just(Op::Reclone),
    ]
}

proptest! {
    #[test]
    fn it_behaves_as_slotmap_does(ops in prop::collection::vec(op(), 0..200)) {
        let (mut ours, mut theirs, mut ever) = (StableVec::new(), SlotMap::new(), Vec::new());
        for op in ops {
            match op {
                Op::Insert(value) => ever.push((ours.insert(value), theirs.insert(value))),
                Op::Remove(index) if !ever.is_empty() => {
                    let &(id, key) = index.get(&ever);
                    prop_assert_eq!(ours.remove(id), theirs.remove(key));
                }
                Op::Change(index, new) if !ever.is_empty() => {
                    let &(id, key) = index.get(&ever);
                    ours.get_mut(id).into_iter().chain(theirs.get_mut(key)).for_each(|value| *value = new);
                }
                Op::RetainBelow(limit) => {
                    ours.retain(|_, value| *value < limit);
                    theirs.retain(|_, value| *value < limit);
                }
                Op::Clear => (_, _) = (ours.clear(), theirs.clear()),
                Op::Reclone => ours = ours.clone(),
                _ => {}
            }
            prop_assert_eq!(ours.len(), theirs.len());
            for &(id, key) in &ever {
                prop_assert_eq!((ours.get(id), ours.contains(id)), (theirs.get(key), theirs.contains_key(key)));
            }
            for (row, (id, value)) in ours.iter().enumerate() {
                prop_assert_eq!((ours.ids()[row], &ours.as_slice()[row], &ours[id]), (id, value, value));
            }
        }
    }
}

#[test]
fn it_has_the_usual_traits() {
    let mut numbers: StableVec<i32> = (1..=2).collect();
    numbers.extend([3]);
    let (first, copy) = (numbers.ids()[0], numbers.clone());
    assert_eq!(numbers, copy);
    numbers[first] = 10;
    assert_ne!(numbers, copy);
    for (_, number) in &mut numbers {
        *number += 1;
    }
    numbers.remove(first);
    assert_eq!(format!("{numbers:?}"), "{2v1: 4, 1v1: 3}");
    assert_eq!(numbers.into_iter().map(|(_, number)| number).collect::<Vec<_>>(), [4, 3]);
}
