//! Carries out the text commands of an operator, and of admins in the chat: status, saving, kicks and bans.

use wakeline::{PlayerId, Referee, plain_text};

use crate::{
    actors::{TICK_RATE, boarding::own_boat, captain::Purse, controls::Controls},
    server::{
        harbour, login, notices,
        saves::{
            archive::Archive,
            records::{PlayerRecord, Token},
        },
        spawn,
    },
};

const HELP: [&str; 6] = [
    "status, list, save",
    "say TEXT",
    "known [TEXT]: the players on record, present or not, whose names have the text",
    "kick PLAYER [REASON], ban PLAYER [REASON]; a player is a number from `list` or `known`, or a name, in quotes if it has a space",
    "bans, unban NUMBER",
    "host PLAYER: gives them the boat of whoever hosted this world from their own game",
];
const MAX_KNOWN: usize = 25;
const NO_SECRET: &str = "that player has no secret to be known by";

/// Carries out one line, and gives the lines of the answer.
pub fn run_command(world: &mut Referee<Controls>, line: &str) -> Vec<String> {
    let line = plain_text(&line.replace('\t', " "), 1024);
    let (command, rest) = first_word(line.trim_start_matches('/'));
    let answer = match &*command.to_lowercase() {
        "" => return Vec::new(),
        "help" => return HELP.map(String::from).into(),
        "list" => {
            return or_none(
                world.players().map(|player| describe(world, player)),
                "Nobody is playing.",
            );
        }
        "bans" => {
            let lines = world
                .resource::<Archive>()
                .bans()
                .iter()
                .map(|(&token, name)| format!("{} {name:?}", token.number()));
            return or_none(lines, "Nobody is banned.");
        }
        "known" => return known(world.resource(), rest),
        "host" => give_host_boat(world, rest),
        "status" => Ok(status(world)),
        "save" => save(world.resource_mut()),
        "say" if rest.is_empty() => Err("say what?".into()),
        "say" => {
            notices::announce(world, rest);
            Ok("Said.".into())
        }
        "kick" => expel(world, rest, Penalty::Kick),
        "ban" => expel(world, rest, Penalty::Ban),
        "unban" => unban(world.resource_mut(), rest),
        _ => Err(format!("there is no command {command:?}; try `help`")),
    };
    vec![answer.unwrap_or_else(|problem| format!("Not done: {problem}"))]
}

/// Words in quotes count as one.
fn first_word(text: &str) -> (&str, &str) {
    let quoted = text.strip_prefix('"').and_then(|text| text.split_once('"'));
    quoted.or(text.split_once(' ')).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn or_none(lines: impl Iterator<Item = String>, none: &str) -> Vec<String> {
    let lines = Vec::from_iter(lines);
    if lines.is_empty() { vec![none.into()] } else { lines }
}

fn status(world: &Referee<Controls>) -> String {
    let archive = world.resource::<Archive>();
    let saving = match (archive.warning(), archive.is_saved()) {
        (Some(warning), _) => warning,
        (None, true) => "The world is saved every second.".into(),
        (None, false) => "The world is not saved.".into(),
    };
    let players = world.players().len();
    let seed = world.seed();
    let minutes = world.tick() / TICK_RATE / 60;
    format!("{players} playing, with seed {seed}, after {minutes} minutes. {saving}")
}

fn describe(world: &Referee<Controls>, player: PlayerId) -> String {
    let purse =
        world.actor_of(player).and_then(|actor| world.get::<Purse>(own_boat(world, actor)?));
    let doing = purse.map_or("spectating".into(), |it| {
        format!("{} coins, {} deliveries", it.coins, it.deliveries)
    });
    let mark = |is_so, word| if is_so { word } else { "" };
    let admin = mark(world.is_admin(player), ", admin");
    let away = mark(world.is_away(player), ", away");
    format!("{player} {:?}: {doing}{admin}{away}", spawn::name_of(world, player))
}

fn known(archive: &Archive, text: &str) -> Vec<String> {
    let text = text.trim_matches('"').to_lowercase();
    let mut found =
        archive.known_players().filter(|(_, record)| record.name().to_lowercase().contains(&text));
    let line = |(token, record): (Token, &PlayerRecord)| {
        format!("{} {:?}: {} coins", token.number(), record.name(), record.coins())
    };
    let mut lines =
        or_none(found.by_ref().take(MAX_KNOWN).map(line), "Nobody on record has such a name.");
    if found.next().is_some() {
        lines.push("There are more; give more of the name.".into());
    }
    lines
}

fn give_host_boat(world: &mut Referee<Controls>, words: &str) -> Result<String, String> {
    if !world.resource::<Archive>().has_host_boat_to_give() {
        return Err("no host has left a boat in this world".into());
    }
    let Person { player, token, name } = find(world, first_word(words).0)?;
    let token = token.ok_or(NO_SECRET)?;
    let has_it = |player| {
        world.key(player).is_some_and(|key| {
            world.resource::<Archive>().record_token(Token::of(key)) == Token::HOST
        })
    };
    let mut sailing =
        Vec::from_iter(world.players().filter(|&it| Some(it) == player || has_it(it)));
    sailing.retain(|&player| world.actor_of(player).is_some());
    for &player in &sailing {
        login::leave(world, player);
    }
    world.resource_mut::<Archive>().set_host(token);
    for player in sailing {
        harbour::launch_player(world, player);
    }
    Ok(format!("{name:?} now has the host's boat. Their own stays on record."))
}

fn save(archive: &mut Archive) -> Result<String, String> {
    if !archive.is_saved() {
        return Err("this server has no world folder".into());
    }
    archive.ask_for_batch();
    archive.warning().map_or(Ok("Saving.".into()), Err)
}

/// Someone who is playing, or is on record.
struct Person {
    player: Option<PlayerId>,
    token: Option<Token>,
    name: String,
}

/// A number is never taken as a name, or a player could pass for another. Those who are playing come first.
fn find(world: &Referee<Controls>, who: &str) -> Result<Person, String> {
    let (number, lowercase) = (who.parse::<u64>().ok(), who.to_lowercase());
    let is_meant = |person: &Person| match number {
        Some(_) => {
            person.player.is_some_and(|player| player.to_string() == who)
                || person.token.map(Token::number) == number
        }
        None => person.name.to_lowercase() == lowercase,
    };
    let present = world.players().map(|player| Person {
        player: Some(player),
        token: world.key(player).map(Token::of),
        name: spawn::name_of(world, player),
    });
    let mut found = Vec::from_iter(present.filter(is_meant));
    if found.is_empty() {
        let known = world.resource::<Archive>().known_players();
        let absent = known.map(|(token, record)| Person {
            player: None,
            token: Some(token),
            name: record.name().into(),
        });
        found.extend(absent.filter(is_meant));
    }
    match (found.pop(), found.is_empty()) {
        (Some(person), true) => Ok(person),
        (None, _) => {
            Err(format!("there is no player {who:?}; `list` and `known` give their numbers"))
        }
        _ => Err(format!(
            "several players are called {who:?}; `list` and `known` give their numbers"
        )),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Penalty {
    Kick,
    Ban,
}

fn expel(world: &mut Referee<Controls>, words: &str, penalty: Penalty) -> Result<String, String> {
    let (who, reason) = first_word(words);
    let Person { player, token, name } = find(world, who)?;
    let is_admin = player.is_some_and(|player| world.is_admin(player));
    if token.is_none() && is_admin {
        return Err("that is the host".into());
    }
    if player.is_none() && penalty == Penalty::Kick {
        return Err(format!("{name:?} is not playing"));
    }
    let mut caveat = "";
    if penalty == Penalty::Ban {
        if is_admin {
            return Err("no ban keeps out an admin; change the admin key".into());
        }
        let archive = world.resource_mut::<Archive>();
        let mut bans = archive.bans().clone();
        bans.insert(token.ok_or(NO_SECRET)?, name.clone());
        archive.set_bans(bans)?;
        if !archive.is_saved() {
            caveat = " until the server stops, as it has no world folder";
        } else if archive.warning().is_some() {
            caveat = ", but saving is in trouble; see `status`";
        }
    }
    let done = if penalty == Penalty::Ban { "banned" } else { "kicked" };
    let colon = if reason.is_empty() { "" } else { ": " };
    if let Some(player) = player {
        world.kick(player, &format!("you were {done}{colon}{reason}"));
    }
    Ok(format!("{name:?} was {done}{caveat}."))
}

fn unban(archive: &mut Archive, number: &str) -> Result<String, String> {
    let mut bans = archive.bans().clone();
    let ban = bans.extract_if(.., |token, _| number.parse() == Ok(token.number())).next();
    let (_, name) =
        ban.ok_or_else(|| format!("there is no ban {number:?}; `bans` gives their numbers"))?;
    archive.set_bans(bans)?;
    Ok(format!("{name:?} may join again."))
}
