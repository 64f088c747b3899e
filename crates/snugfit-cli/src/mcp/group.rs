//! Keeps a server and everything that it starts together, so that they can be ended together.
//!
//! Dropping a [`Group`] kills what is left of it, and so does the death of this process.

pub(super) use self::platform::{Group, on_signal};

#[cfg(unix)]
mod platform {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    /// Waits for its input to close, which the kernel does even when this process gets SIGKILL, and then
    /// ends its own group. Linux's parent-death signal would reach the child alone, and not what `npx` starts.
    const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

    pub struct Group {
        id: Pid,
        /// It leads the group, so the id cannot be reused until it is reaped.
        watchdog: Option<Child>,
    }

    impl Group {
        pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", WATCHDOG]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            // An image with no shell goes without the watchdog.
            let Ok(watchdog) = shell.process_group(0).spawn() else {
                let child = command.process_group(0).spawn()?;
                return Ok((Self { id: Pid::from_child(&child), watchdog: None }, child));
            };
            let group = Self { id: Pid::from_child(&watchdog), watchdog: Some(watchdog) };
            let child = command.process_group(group.id.as_raw_nonzero().get()).spawn()?;
            Ok((group, child))
        }

        pub fn ask_to_end(&self) {
            let _ = kill_process_group(self.id, Signal::TERM);
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            let _ = kill_process_group(self.id, Signal::KILL);
            let _ = self.watchdog.as_mut().map(Child::wait);
        }
    }

    /// Calls `notify`, on another thread, whenever this process is asked to end.
    pub fn on_signal(notify: impl Fn() + Send + 'static) -> io::Result<()> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
        std::thread::spawn(move || signals.forever().for_each(|_| notify()));
        Ok(())
    }
}

#[cfg(windows)]
mod platform {
    use std::io;
    use std::os::windows::io::AsRawHandle;
    use std::process::{Child, Command};

    use win32job::{ExtendedLimitInfo, Job};

    pub struct Group {
        _job: Job,
    }

    impl Group {
        pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
            let mut limits = ExtendedLimitInfo::new();
            limits.limit_kill_on_job_close();
            let job = Job::create_with_limit_info(&limits).map_err(io::Error::other)?;
            let mut child = command.spawn()?;
            if let Err(error) = job.assign_process(child.as_raw_handle() as isize) {
                let _ = child.kill();
                return Err(io::Error::other(error));
            }
            Ok((Self { _job: job }, child))
        }

        /// Windows has no way to ask but the end of input.
        pub fn ask_to_end(&self) {}
    }

    /// However this process ends, its job closes.
    pub fn on_signal(_notify: impl Fn() + Send + 'static) -> io::Result<()> {
        Ok(())
    }
}
