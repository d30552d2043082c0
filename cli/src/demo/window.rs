//! An X window for a GLX context that was made without one.

use std::mem::MaybeUninit;

use anyhow::{Context, Result, ensure};
use harness::gl::{self, Framebuffer, raw};
use x11_dl::glx::{self, Glx};
use x11_dl::keysym::{XK_Escape, XK_q};
use x11_dl::xlib::{self, Xlib};

/// It lasts as long as the context's connection to the X server.
pub struct Window<'a> {
    xlib: Xlib,
    glx: Glx,
    context: &'a gl::Context,
    id: xlib::Window,
    size: [i32; 2],
}

impl<'a> Window<'a> {
    /// Shows a window and makes `context`, which must be GLX's, draw to it.
    pub fn open(context: &'a gl::Context, size: [usize; 2]) -> Result<Self> {
        let (xlib, glx) = (Xlib::open()?, Glx::open()?);
        let mut window = Self {
            xlib,
            glx,
            context,
            id: 0,
            size: size.map(|side| side as i32),
        };
        window.id = window.create(&window.visual()?);
        let Self { xlib, glx, id, .. } = &window;
        let display = window.display();
        // SAFETY: the connection, window and context are live, and the names end in a NUL.
        let bound = unsafe {
            let mut close = (xlib.XInternAtom)(display, c"WM_DELETE_WINDOW".as_ptr(), 0);
            (xlib.XSetWMProtocols)(display, *id, &raw mut close, 1);
            (xlib.XStoreName)(display, *id, c"zeglass demo".as_ptr());
            (xlib.XMapWindow)(display, *id);
            (glx.glXMakeCurrent)(display, *id, context.raw().cast())
        };
        ensure!(bound != 0, "GLX cannot draw to the window: use --output");
        Ok(window)
    }

    fn display(&self) -> *mut xlib::Display {
        self.context.display().raw().cast()
    }

    /// The one that goes with the context's configuration.
    fn visual(&self) -> Result<xlib::XVisualInfo> {
        let Self {
            xlib, glx, context, ..
        } = self;
        let (display, mut id, mut count) = (self.display(), 0, 0);
        // SAFETY: the connection and context are live, the list ends in zero, and each answer is
        // null or ours to free.
        unsafe {
            (glx.glXQueryContext)(
                display,
                context.raw().cast(),
                glx::GLX_FBCONFIG_ID,
                &raw mut id,
            );
            let (screen, wanted) = (
                (xlib.XDefaultScreen)(display),
                [glx::GLX_FBCONFIG_ID, id, 0],
            );
            let configs = (glx.glXChooseFBConfig)(display, screen, wanted.as_ptr(), &raw mut count);
            let config = *configs
                .as_ref()
                .context("GLX has lost the context's configuration")?;
            (xlib.XFree)(configs.cast());
            let found = (glx.glXGetVisualFromFBConfig)(display, config);
            let visual = *found
                .as_ref()
                .context("GLX has no visual for a window: use --output")?;
            (xlib.XFree)(found.cast());
            Ok(visual)
        }
    }

    fn create(&self, visual: &xlib::XVisualInfo) -> xlib::Window {
        let (xlib, display) = (&self.xlib, self.display());
        let [width, height] = self.size.map(i32::unsigned_abs);
        // SAFETY: the connection and visual are live, and all zeros are valid attributes.
        unsafe {
            let root = (xlib.XRootWindow)(display, visual.screen);
            let mut attributes = xlib::XSetWindowAttributes {
                colormap: (xlib.XCreateColormap)(display, root, visual.visual, xlib::AllocNone),
                event_mask: xlib::KeyPressMask | xlib::StructureNotifyMask,
                ..std::mem::zeroed()
            };
            let given = xlib::CWColormap | xlib::CWEventMask | xlib::CWBorderPixel;
            let class = xlib::InputOutput.unsigned_abs();
            (xlib.XCreateWindow)(
                display,
                root,
                0,
                0,
                width,
                height,
                0,
                visual.depth,
                class,
                visual.visual,
                given,
                &raw mut attributes,
            )
        }
    }

    /// Takes the waiting events. False once the user has closed it, or pressed Escape or Q.
    pub fn stays_open(&mut self) -> bool {
        while let Some(event) = self.next_event() {
            match event.get_type() {
                xlib::ClientMessage | xlib::DestroyNotify => return false,
                xlib::KeyPress if self.is_quit_key(event.into()) => return false,
                xlib::ConfigureNotify => {
                    let change = xlib::XConfigureEvent::from(event);
                    self.size = [change.width, change.height];
                }
                _ => {}
            }
        }
        true
    }

    fn next_event(&self) -> Option<xlib::XEvent> {
        let mut event = MaybeUninit::zeroed();
        // SAFETY: the connection is live, and Xlib fills the event in.
        unsafe {
            ((self.xlib.XPending)(self.display()) > 0).then(|| {
                (self.xlib.XNextEvent)(self.display(), event.as_mut_ptr());
                event.assume_init()
            })
        }
    }

    fn is_quit_key(&self, mut key: xlib::XKeyEvent) -> bool {
        // SAFETY: the event came from this connection.
        let symbol = unsafe { (self.xlib.XLookupKeysym)(&raw mut key, 0) };
        [XK_Escape, XK_q].map(xlib::KeySym::from).contains(&symbol)
    }

    /// Shows the picture as large as fits, in the middle.
    pub fn present(&self, (picture, size): (&Framebuffer, [usize; 2])) {
        let ([width, height], [across, down]) = (size.map(|side| side as i32), self.size);
        let fitted = [
            across.min(down * width / height),
            down.min(across * height / width),
        ];
        let [left, bottom] = [(across - fitted[0]) / 2, (down - fitted[1]) / 2];
        let [right, top] = [left + fitted[0], bottom + fitted[1]];
        picture.bind();
        // SAFETY: no call takes a pointer but the last, whose connection and window are live.
        unsafe {
            raw::BindFramebuffer(raw::DRAW_FRAMEBUFFER, 0);
            let double = gl::integer(raw::DOUBLEBUFFER) != 0;
            raw::DrawBuffer(if double { raw::BACK } else { raw::FRONT });
            raw::Clear(raw::COLOR_BUFFER_BIT);
            let (colour, smooth) = (raw::COLOR_BUFFER_BIT, raw::LINEAR);
            raw::BlitFramebuffer(
                0, 0, width, height, left, bottom, right, top, colour, smooth,
            );
            (self.glx.glXSwapBuffers)(self.display(), self.id);
        }
    }
}
