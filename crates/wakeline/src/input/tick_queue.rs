//! Gives each tick one input, although inputs come when a frame is drawn or a packet lands. A press gets a tick of its
//! own, with the held fields that came with it. So two taps stay two, and a shot keeps its aim.

use std::{collections::VecDeque, mem};

use super::{Input, LocalInputs};

/// More than two seconds at the highest tick rate. Beyond it the oldest join.
const CAPACITY: usize = 512;
/// From this many presses in a row on, they are a stream, such as of a mouse's motion. Those that are due together
/// then join if they add up, or a backlog would never clear.
const STREAM: u8 = 3;

struct Waiting<I, Note> {
    due: u64,
    input: LocalInputs<I>,
    press: Option<Note>,
    is_stream: bool,
}

/// Each press carries a `Note`, which comes out with it.
pub(crate) struct TickQueue<I, Note> {
    waiting: VecDeque<Waiting<I, Note>>,
    held: LocalInputs<I>,
    /// The low bits of the last tick that was pushed.
    last_due: u16,
    presses_in_a_row: u8,
}

impl<I: Input, Note> TickQueue<I, Note> {
    /// Makes `input` hold from the tick `due` on. Inputs keep the order in which they were pushed.
    #[inline]
    pub(crate) fn push(&mut self, due: u64, mut input: LocalInputs<I>, press: Option<Note>) {
        for later in self.waiting.iter_mut().rev().take_while(|it| it.due > due) {
            later.due = due;
        }
        let follows = (due as u16).wrapping_sub(mem::replace(&mut self.last_due, due as u16)) <= 1;
        self.presses_in_a_row = match press {
            Some(_) if follows => self.presses_in_a_row.saturating_add(1),
            Some(_) => 1,
            None => 0,
        };
        while let Some(unseen) = self.waiting.pop_back_if(|it| it.due == due && it.press.is_none())
        {
            input.absorb(&unseen.input);
        }
        if self.waiting.len() == CAPACITY {
            let oldest = self.waiting.pop_front().expect("it is full");
            let next = &mut self.waiting[0];
            next.input.absorb(&oldest.input);
            next.press = next.press.take().or(oldest.press);
        }
        self.waiting.push_back(Waiting {
            due,
            input,
            press,
            is_stream: self.presses_in_a_row >= STREAM,
        });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// The input for `tick`, with the note of its press if it has one. At most `backlog` presses that are
    /// due stay for later ticks, and any more join this one.
    #[inline]
    pub(crate) fn take(&mut self, tick: u64, backlog: usize) -> (&LocalInputs<I>, Option<Note>) {
        self.held.end_tick();
        let mut press = None;
        while let Some(next) = self.waiting.front().filter(|it| it.due <= tick) {
            let adds_up = || {
                let mut joined = next.input.clone();
                joined.absorb(&self.held);
                !joined.same(&next.input)
            };
            let is_backed_up = || {
                let due = self.waiting.iter().take_while(|it| it.due <= tick);
                due.filter(|it| it.press.is_some()).nth(backlog).is_some()
            };
            if press.is_some() && !(next.is_stream && adds_up()) && !is_backed_up() {
                break;
            }
            let mut next = self.waiting.pop_front().expect("it was just seen");
            next.input.absorb(&self.held);
            self.held = next.input;
            press = next.press.or(press);
        }
        (&self.held, press)
    }
}

impl<I: Default, Note> Default for TickQueue<I, Note> {
    fn default() -> Self {
        Self {
            waiting: VecDeque::new(),
            held: LocalInputs::default(),
            last_due: 0,
            presses_in_a_row: 0,
        }
    }
}
