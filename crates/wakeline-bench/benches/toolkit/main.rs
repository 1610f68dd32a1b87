//! The toolkit beside its peers, in one run: `cargo bench -p wakeline-bench`.
//!
//! Each group has one row for Wakeline and one for each peer, doing the same work.

mod messages;
mod static_actors;
mod storage;
mod world;

/// How many items the storage and world benchmarks hold.
const ITEMS: usize = 10_000;

#[derive(Clone, Copy)]
struct Position([f32; 3]);

#[derive(Clone, Copy)]
struct Velocity([f32; 3]);

impl Position {
    const START: Self = Self([1.0; 3]);

    #[inline]
    fn advance(&mut self, velocity: &Velocity) {
        (0..3).for_each(|axis| self.0[axis] += velocity.0[axis]);
    }
}

impl Velocity {
    const STEADY: Self = Self([0.5; 3]);
}

/// The same shuffle for every contender, so that none is helped by visiting items in order.
fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    let mut random = wakeline::Random::new(1);
    (1..items.len())
        .rev()
        .for_each(|last| items.swap(last, random.below(last as u32 + 1) as usize));
    items
}

fn main() {
    // Once it has freed a large block, glibc stops handing memory back to the system. Otherwise
    // which contender pays for page faults depends on which benchmarks ran before it.
    drop(divan::black_box(vec![0_u8; 16 << 20]));
    messages::print_sizes();
    divan::Divan::default().sample_count(1000).config_with_args().main();
}
