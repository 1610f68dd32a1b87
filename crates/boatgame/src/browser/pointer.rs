//! Locks the pointer to the canvas and sums its motion, for looking around with the mouse. eframe leaves this to the
//! page.

use std::{cell::Cell, rc::Rc};

use eframe::egui::{Vec2, vec2};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{HtmlCanvasElement, MouseEvent};

pub struct Pointer {
    canvas: HtmlCanvasElement,
    motion: Rc<Cell<Vec2>>,
}

impl Pointer {
    pub fn new(canvas: &HtmlCanvasElement) -> Result<Self, JsValue> {
        let motion = Rc::<Cell<Vec2>>::default();
        let sum = motion.clone();
        let on_move = Closure::<dyn Fn(MouseEvent)>::new(move |event: MouseEvent| {
            sum.set(sum.get() + vec2(event.movement_x() as f32, event.movement_y() as f32));
        });
        canvas.add_event_listener_with_callback_and_bool(
            "mousemove",
            on_move.into_js_value().unchecked_ref(),
            true,
        )?;
        Ok(Self { canvas: canvas.clone(), motion })
    }

    /// A browser grants the lock only just after a click or a key, and takes it back on Esc.
    pub fn hold(&self, holds: bool) {
        // Phones lack these functions altogether.
        let request = js_sys::Reflect::get(&self.canvas, &"requestPointerLock".into());
        let Ok(request) = request.and_then(JsValue::dyn_into::<js_sys::Function>) else { return };
        match self.canvas.owner_document() {
            Some(document) if !holds => document.exit_pointer_lock(),
            _ => {
                // A refusal is no error. It rejects a promise, which `web-sys` does not hand over.
                let answer = request.call0(&self.canvas);
                if let Ok(answer) = answer.and_then(JsValue::dyn_into::<js_sys::Promise>) {
                    let answer = JsFuture::from(answer);
                    spawn_local(async { _ = answer.await });
                }
            }
        }
    }

    pub fn motion(&self) -> Option<Vec2> {
        let motion = self.motion.take();
        self.canvas.owner_document()?.pointer_lock_element().map(|_| motion)
    }
}
