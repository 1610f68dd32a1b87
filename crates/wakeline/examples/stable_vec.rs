//! Contiguous values whose ids survive other removals.

use wakeline::StableVec;

fn main() {
    let mut crates = StableVec::new();
    let [tea, rum, rope] =
        [("tea", 12), ("rum", 40), ("rope", 3)].map(|cargo| crates.insert(cargo));

    crates.remove(tea);
    let salt = crates.insert(("salt", 25));
    println!(
        "Salt took tea's slot ({tea:?}, then {salt:?}), yet tea's id finds {:?}.",
        crates.get(tea)
    );

    crates[rum].1 += 5;
    crates.retain(|_, (_, kilos)| *kilos > 10);
    println!("The rope is still aboard: {}", crates.contains(rope));
    println!("As one slice: {:?}", crates.as_slice());
}
