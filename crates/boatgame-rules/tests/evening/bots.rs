use std::time::Duration;

use boatgame_rules::*;
use wakeline::{
    Simulation,
    sim::{Link, Trial},
};

use crate::harbour::Harbour;

#[test]
fn the_servers_bots_sail_in_crews_dig_up_treasure_and_race_on_either_generator() {
    for (seed, generator) in (0..6).zip([Generator::Second, Generator::First].into_iter().cycle()) {
        let setup = Setup { bots: 12, generator, ..Setup::default() };
        let mut game = Simulation::new(rules(setup), seed).unwrap();
        (0..600 * TICK_RATE).for_each(|_| game.tick());
        let tally = *game.world().resource::<Tally>();
        println!("{tally:?}");
        assert!(
            tally.crewed_deliveries > 0 && tally.treasures > 5 && tally.races_finished > 0,
            "with seed {seed}"
        );
    }
}

#[test]
fn a_bot_that_a_person_invites_comes_at_once_and_unloads_their_freight() {
    let setup = Setup { bots: 1, ..Setup::default() };
    let mut harbour = Harbour::with(1, setup, Link::new(Duration::from_millis(50)));
    let bot = harbour.world().actors_with::<Sailor>()[0];
    while harbour.world().get::<Cargo>(bot).unwrap().0.is_empty() {
        harbour.wait(1.0);
    }
    let (actor, bot) = (bot, harbour.world().net_id(bot).unwrap());
    harbour.world().tag(actor, Tag::RACING);
    assert_eq!(harbour.order(0, Order::Invite(bot)).unwrap(), "That captain is busy.");
    assert_eq!(harbour.world().get::<Cargo>(actor).unwrap().0.len(), 1);
    harbour.world().untag(actor, Tag::RACING);
    assert_eq!(
        (harbour.order(0, Order::Invite(bot)), harbour.seen(0)),
        (None, Some(Crew(vec![bot])))
    );
    let to = harbour.load(0).to;
    harbour.go(0, crate::harbour::terrain().island_in(to).unwrap().mooring());
    harbour.wait(15.0);
    assert!(harbour.coins(0) > 0);
}

#[test]
fn crews_that_form_and_part_stay_exact_through_every_fault_of_the_network() {
    let trial = Trial::new(rules(Setup::default())).with_duration(Duration::from_secs(30));
    let mut on_deck = 0;
    for seed in 0..3 {
        let mut random = wakeline::Random::new(seed);
        let audit = trial.storm(seed, |_, client| {
            let view = client.confirmed();
            on_deck += view.iter::<Hand>().count();
            let boats =
                Vec::from_iter(view.iter::<Boat>().filter_map(|(boat, _)| view.net_id(boat)));
            let guest = boats.get(random.below(boats.len() as u32) as usize).copied();
            let orders = [
                guest.map(Order::Invite),
                Some(Order::Accept),
                Some(Order::Accept),
                Some(Order::Leave),
            ];
            if let Some(&Some(order)) = orders.get(random.below(400) as usize) {
                _ = client.send(&order);
            }
            crate::harbour::holding(
                1.0,
                if random.chance(0.02) {
                    Button::BOARD | Button::LEFT_TRIGGER
                } else {
                    Button::empty()
                },
            )
        });
        audit.unwrap_or_else(|failure| panic!("{failure}"));
    }
    assert!(on_deck > 1000, "{on_deck}");
}
