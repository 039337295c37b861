package bobbin.differential;

import org.apache.commons.lang3.reflect.FieldUtils;

/** Reaches Hadoop's private fields. */
public final class Fields {
    private Fields() {
    }

    @SuppressWarnings("unchecked")
    public static <T> T read(Object owner, String name) {
        try {
            return (T) FieldUtils.readField(owner, name, true);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    public static void write(Object owner, String name, Object value) {
        try {
            FieldUtils.writeField(owner, name, value, true);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }
}
