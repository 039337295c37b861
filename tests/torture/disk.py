"""What a data directory could hold after a power cut, given a trace of the calls that changed it.

The model promises no more than POSIX. Until a file is synced, each of its writes may be lost, or torn at any 512
bytes, whatever became of the others. Until a directory is synced, each change to its names may be lost likewise. After
a failed sync Linux keeps the data in its cache and never writes it, so no later sync makes it safe.
"""

from dataclasses import dataclass, field
from os.path import dirname

SECTOR = 512


@dataclass
class Change:
    """A write; without data, growth to `offset`; with `empties`, truncation."""

    offset: int = 0
    data: bytes = b""
    empties: bool = False
    abandoned: bool = False

    def apply(self, contents, keep_sector=None):
        if self.empties:
            contents.clear()
        start, end = self.offset, self.offset + len(self.data)
        contents.extend(bytes(max(0, end - len(contents))))
        if keep_sector is None:
            contents[start:end] = self.data
            return
        for sector in range(start // SECTOR * SECTOR, end, SECTOR):
            if keep_sector():
                low, high = max(sector, start), min(sector + SECTOR, end)
                contents[low:high] = self.data[low - start : high - start]


@dataclass
class File:
    durable: bytearray = field(default_factory=bytearray)
    pending: list = field(default_factory=list)

    def sync(self):
        for change in self.pending:
            (Change(change.offset + len(change.data)) if change.abandoned else change).apply(self.durable)
        self.pending = []

    def image(self, keep_change, keep_sector):
        contents = bytearray(self.durable)
        for change in self.pending:
            if keep_change():
                change.apply(contents, keep_sector)
        return bytes(contents)


def change_names(names, gone, new, file):
    names.pop(gone, None)
    if new:
        names[new] = file


def folder_of(name):
    return dirname(name) or "."


class Disk:
    def __init__(self, image=None, synced=True):
        """An image maps names to contents, and is None without the directory."""
        self.exists = self.exists_durably = image is not None
        self.names = {name: File(pending=[Change(0, contents)]) for name, contents in (image or {}).items()}
        self.durable_names, self.pending_names = {}, [(None, name, file) for name, file in self.names.items()]
        for name in [*self.names, *set(map(folder_of, self.names))] if synced else []:
            self.sync(name)

    def unsynced(self):
        files = sum(len(file.pending) for file in self.names.values())
        return files + len(self.pending_names) + (self.exists != self.exists_durably)

    def sync(self, name):
        if name == "..":
            self.exists_durably = self.exists
        elif name in self.names:
            self.names[name].sync()
        else:
            self.sync_names(name)

    def sync_names(self, folder):
        for gone, new, file in list(self.pending_names):
            if folder_of(gone or new) == folder:
                change_names(self.durable_names, gone, new, file)
        self.pending_names = [change for change in self.pending_names if folder_of(change[0] or change[1]) != folder]

    def rename(self, gone, new, file):
        change_names(self.names, gone, new, file)
        self.pending_names.append((gone, new, file))

    def apply(self, event):
        file = self.names.get(event.name)
        match event.operation:
            case "mkdir":
                self.exists = True
            case "create" if file:
                file.pending.append(Change(empties=True))
            case "create":
                self.rename(None, event.name, File())
            case "rename" | "unlink":
                self.rename(event.name, event.data.decode(), file)
            case "write" | "allocate":
                file.pending.append(Change(event.number, event.data))
            case "sync":
                self.sync(event.name)
            case "sync-last-write":
                change = file.pending.pop()
                change.apply(file.durable)
            case "failed-sync" if file:
                for change in file.pending:
                    change.abandoned = not change.empties

    def cached(self):
        """What a running system shows, unless a sync has failed."""
        return {name: file.image(lambda: True, None) for name, file in self.names.items()} if self.exists else None

    def image(self, random):
        def chance(*shares):
            share = random.choice(shares)
            return lambda: random.random() < share

        if not (self.exists_durably or self.exists and random.random() < 0.7):
            return None
        names, keep_name = dict(self.durable_names), chance(0, 0.5, 0.5, 1)
        for change in self.pending_names:
            if keep_name():
                change_names(names, *change)
        tearing = (0.1, 0.5, 0.9, 0.98)
        return {
            name: file.image(chance(0, 0.5, 0.8, 1, 1), chance(*tearing) if random.random() < 0.6 else None)
            for name, file in sorted(names.items())
        }
