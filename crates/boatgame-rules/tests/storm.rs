//! The whole game through every fault of the network.

use std::time::Duration;

use boatgame_rules::{Autopilot, Setup, rules};
use wakeline::sim::Trial;

#[test]
fn players_at_sea_and_ashore_stay_exact_through_a_storm() {
    let trial = Trial::new(rules(Setup { bots: 2, ..Setup::default() }))
        .with_duration(Duration::from_secs(45));
    let mut chunks_compared = 0;
    for seed in 0..2 {
        let mut pilots = Vec::new();
        let audit = trial.storm(seed, |index, client| {
            pilots.extend((pilots.len()..=index).map(|index| Autopilot::new(index as u64)));
            pilots[index].play_predicted(client)
        });
        chunks_compared += audit.unwrap_or_else(|failure| panic!("{failure}")).chunks_compared;
    }
    assert!(chunks_compared > 0, "nobody dug");
}
