//! Boat Game, whose types and ground have decoders of their own.

use boatgame_rules::{
    Button, Controls, Generator, Land, Newcomer, Notice, Order, Puff, Request, Roster, Setup, Spot,
    Stroke, Terrain, Walker, rules,
};
use wakeline::{
    Point, ServerConfig, Stick,
    input::{Aim, CoarseAim},
    wire::Value,
};

use crate::{Saboteur, duel::Duel};

const TICKS: u32 = 45;

/// The client adds a player, digs, shoots and edits.
pub(crate) fn play(saboteurs: [Saboteur; 2]) {
    let (rules, island) = (
        rules(Setup { bots: 1, ..Setup::default() }),
        Terrain::new(1, Generator::Second).nearest_island(Point::ORIGIN),
    );
    let at = Spot::new(
        island.centre() + (island.dock().along(-6.0) + island.dock().outward.perp() * -14.0),
        1.0,
    );
    let mut duel = Duel::new(rules, ServerConfig::default().with_seed(1), saboteurs);
    duel.server
        .world_mut()
        .edit_ground::<Land>(
            at.point,
            Stroke::RADIUS,
            &Stroke { at, builds: false, generator: Generator::Second },
        )
        .unwrap();
    let Walker { up, speed, .. } = Walker::default();
    let newcomer = Newcomer { name: "Ada".into(), at, look: up, up, speed, is_local: true };
    for request in [Request::Add(newcomer), Request::Roster] {
        duel.client.send(&request).unwrap();
    }
    duel.client.send(&Order::Race).unwrap();
    let mut controls = Controls {
        stick: Stick::new(0.0, 1.0),
        aim: Some(CoarseAim::with_exact(Aim::new(0.0, -0.4))),
        ..Controls::default()
    };
    for tick in 0..TICKS {
        controls.buttons.update(if tick == 24 { Button::SWAP } else { Button::LEFT_TRIGGER });
        duel.tick(controls);
        let client = &mut duel.client;
        if let Some(me) = client.view().me().filter(|_| tick % 12 == 0) {
            client.inspect(me);
            _ = client.edit(me, "Walker", Some(5), &Value::Number(9.0));
        }
        _ = (
            client.take_messages::<Puff>(),
            client.take_messages::<Notice>(),
            client.take_messages::<Roster>(),
        );
    }
}
