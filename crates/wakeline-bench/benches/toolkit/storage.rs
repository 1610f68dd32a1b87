//! `StableVec` beside `slotmap::DenseSlotMap`.

use crate::{ITEMS, Position, shuffled};

type Ours = wakeline::StableVec<Position>;
type Theirs = slotmap::DenseSlotMap<slotmap::DefaultKey, Position>;

/// The two have the same methods, so one body serves as both rows of a group.
macro_rules! group {
    ($name:ident, |$bencher:ident, $filled:ident| $body:expr) => {
        mod $name {
            use super::*;

            group!(@row stable_vec, Ours, $bencher, $filled, $body);
            group!(@row dense_slot_map, Theirs, $bencher, $filled, $body);
        }
    };
    (@row $name:ident, $type:ty, $bencher:ident, $filled:ident, $body:expr) => {
        #[divan::bench]
        fn $name($bencher: divan::Bencher) {
            let $filled = |count: usize| {
                let mut items = <$type>::new();
                let ids = shuffled((0..count).map(|_| items.insert(Position::START)).collect());
                (items, ids)
            };
            $body
        }
    };
}

group!(iterate, |bencher, filled| {
    let (mut items, _) = filled(ITEMS);
    bencher.bench_local(|| {
        divan::black_box(&mut items)
            .iter_mut()
            .for_each(|(_, item)| item.advance(&crate::Velocity::STEADY))
    })
});

group!(look_up, |bencher, filled| {
    let (items, ids) = filled(ITEMS);
    bencher.bench_local(|| {
        ids.iter().for_each(|&id| _ = divan::black_box(items.get(id).map(|item| item.0[0])))
    })
});

group!(insert, |bencher, filled| {
    bencher.with_inputs(|| filled(0).0).bench_local_refs(|items| {
        (0..ITEMS).for_each(|_| _ = divan::black_box(items.insert(Position::START)));
    })
});

group!(remove, |bencher, filled| {
    bencher.with_inputs(|| filled(ITEMS)).bench_local_refs(|(items, ids)| {
        ids.iter().for_each(|&id| _ = divan::black_box(items.remove(id)));
    })
});
