//! The tutorial's code is this crate's, and its rules hold up.

#[path = "../src/rules.rs"]
mod rules;

use wakeline::{Stick, sim::Trial};

#[test]
fn the_tutorials_blocks_in_order_are_the_two_files() {
    let lines =
        |text: &str| Vec::from_iter(text.lines().filter(|it| !it.is_empty()).map(String::from));
    let blocks = include_str!("../../../docs/tutorial.md")
        .split("```rust")
        .skip(1);
    let tutorial: String = blocks
        .filter_map(|block| block.split("```").next())
        .collect();
    let files = [
        include_str!("../src/rules.rs"),
        include_str!("../src/main.rs"),
    ];
    assert_eq!(lines(&tutorial), lines(&files.concat()));
}

#[test]
fn a_chaser_scores_and_every_client_stays_exact() {
    let mut best = 0;
    let trial = Trial::new(rules::rules()).storm(1, |_, client| {
        let view = client.view();
        best = view
            .global::<rules::Round>()
            .scores
            .values()
            .fold(best, |a, &b| a.max(b));
        let me = view.me().and_then(|me| view.get::<rules::Runner>(me));
        me.map_or(Stick::NEUTRAL, |me| {
            Stick::new(-me.at.x() as f32, -me.at.y() as f32)
        })
    });
    assert!(trial.unwrap().states_compared > 0 && best > 0);
}
