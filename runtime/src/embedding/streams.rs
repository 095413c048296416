//! The arguments and the standard streams that a host gives its programs.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;
use sidle_vm::builtins::{HostInput, Reader, System};

/// A stream that is `None` is the process's own.
#[derive(Clone, Default)]
pub struct Streams {
    pub arguments: Vec<Vec<u8>>,
    pub input: Option<HostInput>,
    pub output: Option<HostOutput>,
    pub errors: Option<HostOutput>,
}

impl Streams {
    pub fn system(&self) -> System {
        let [output, errors] = [&self.output, &self.errors].map(|own| own.clone().map(|own| Box::new(own) as _));
        let input = self.input.clone().map_or_else(Reader::shared, Reader::of_host);
        System::standard_unless(self.arguments.clone(), input, output, errors)
    }
}

/// A writer that the runtimes of one builder share.
#[derive(Clone)]
pub struct HostOutput(Arc<Mutex<dyn Write + Send>>);

impl HostOutput {
    pub fn new(writer: impl Write + Send + 'static) -> HostOutput {
        HostOutput(Arc::new(Mutex::new(writer)))
    }
}

/// Each write flushes, so that it is the one to fail if the host's writer buffers.
impl Write for HostOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut writer = self.0.lock();
        // A panic cannot pass the compiled code that printed.
        let written = panic::catch_unwind(AssertUnwindSafe(|| writer.write_all(bytes).and_then(|()| writer.flush())));
        written.unwrap_or_else(|_| Err(io::Error::other("the host's writer panicked"))).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
