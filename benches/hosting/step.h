long step(long done);
long repeat(long (*own_step)(long), long count);
