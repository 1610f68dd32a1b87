//! Four heroes with private inventories run from 200 monsters, which the Referee steers through inputs.

use wakeline::{Interact, PlayerId, Point, Referee, Rules, Step, Stick, Wire, math};

const MONSTERS: usize = 200;
const POTION_PRICE: u32 = 3;

#[derive(Wire, Clone)]
struct Body {
    #[wire(position)]
    at: Point,
    speed: u8,
}

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Inventory {
    coins: u32,
    potions: u32,
}

#[derive(Clone)]
struct Monster;

#[derive(Wire)]
struct BuyPotion;

fn run(body: &mut Body, step: &Step<Stick>) {
    body.at += step.input().direction().map(|axis| axis * f32::from(body.speed) * step.dt());
}

fn earn(inventory: &mut Inventory, step: &Step<Stick>) {
    inventory.coins += u32::from(step.tick().is_multiple_of(30));
}

fn buy(world: &mut Interact<Stick>, player: PlayerId, _: BuyPotion) -> Option<()> {
    let inventory = world.get_mut::<Inventory>(world.actor_of(player)?)?;
    inventory.coins = inventory.coins.checked_sub(POTION_PRICE)?;
    inventory.potions += 1;
    Some(())
}

/// Each monster thinks five times a second, and costs bytes only when it changes its mind.
fn chase(world: &mut Referee<Stick>) {
    let heroes: Vec<Point> =
        world.query::<(&Body, &Inventory)>().map(|(_, (body, _))| body.at).collect();
    for monster in
        world.actors_with::<Monster>().into_iter().skip(world.tick() as usize % 12).step_by(12)
    {
        let at = world.get::<Body>(monster).unwrap().at;
        let Some(prey) = heroes.iter().min_by(|a, b| a.distance(at).total_cmp(&b.distance(at)))
        else {
            return;
        };
        let [x, y] = (*prey - at).map(|axis| axis / prey.distance(at));
        world.set_input(monster, Stick::new(x, y));
    }
}

fn rules() -> Rules<Stick> {
    Rules::new("horde", 1)
        .view_distance(120.0)
        .component(run)
        .component(earn)
        .owner_only::<Inventory>()
        .server_only::<Monster>()
        .command(buy)
        .referee(chase)
        .on_start(|world| {
            for _ in 0..MONSTERS {
                let at = Point::ORIGIN + [(); 2].map(|()| world.random().between(-60.0..60.0));
                let speed = 2 + world.random().below(3) as u8;
                let monster = world.spawn(Body { at, speed });
                world.insert(monster, Monster);
            }
        })
        .on_join(|world, player| {
            let hero = world.spawn_for(player, Body { at: Point::ORIGIN, speed: 7 });
            world.insert(hero, Inventory::default());
        })
}

#[test]
fn monsters_cost_inputs_and_an_inventory_is_predicted_and_private() {
    for (loss, most_bytes) in [(0.0, 1000), (0.05, 2000)] {
        let mut session = super::start(rules(), 4, loss);
        let mut bought = [0; 4];
        let corrections = session.server().stats().corrections;
        let bytes = super::play(&mut session, 30, |hero, client| {
            let view = client.view();
            let tick = view.tick();
            let inventories =
                view.iter::<Inventory>().map(|(_, it)| it.clone()).collect::<Vec<_>>();
            assert_eq!((view.iter::<Body>().count(), inventories.len()), (MONSTERS + 4, 1));
            // The last purchase shows already, or this would buy again while it is on its way.
            if inventories[0].coins > POTION_PRICE
                && inventories[0].potions == bought[hero]
                && tick < 1800
            {
                client.command(&BuyPotion).unwrap();
                bought[hero] += 1;
            }
            assert!(bought[hero] - inventories[0].potions <= 1);
            let [x, y] = math::direction((tick / 30) as f32 / 8.0 + hero as f32 * 1.6);
            Stick::new(x, y)
        });
        println!("co-op at {loss} loss: {bytes} B/s");
        let world = session.server().world();
        assert!(
            bought[0] > 15 && world.iter::<Inventory>().all(|(_, it)| bought.contains(&it.potions))
        );
        assert_eq!(
            session.server().stats().corrections - corrections,
            u64::from(bought.iter().sum::<u32>())
        );
        let gap = |at: Point| {
            world
                .query::<(&Body, &Inventory)>()
                .map(|(_, (hero, _))| hero.at.distance(at))
                .fold(f32::MAX, f32::min)
        };
        assert!(world.query::<(&Body, &Monster)>().all(|(_, (monster, _))| gap(monster.at) < 50.0));
        assert!(bytes < most_bytes);
    }
}
