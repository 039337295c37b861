package bobbin.hadoop;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The file that {@code bobbin credentials} writes. Errors never quote it. */
final class CredentialsFile {
    private static final Pattern SECRET = Pattern.compile("^\\h*secret:\\h*(\\S+)\\h*$", Pattern.MULTILINE);
    private static final String BYTE_ORDER_MARK = "\uFEFF";
    /** The key stores never leave memory. */
    private static final char[] NO_PASSWORD = {};

    private final Path path;
    private final String text;

    CredentialsFile(Path path) throws IOException {
        this.path = path;
        try {
            text = new String(Files.readAllBytes(path), StandardCharsets.UTF_8).replace(BYTE_ORDER_MARK, "");
        } catch (IOException e) {
            throw new IOException("cannot read the file that " + Settings.CREDENTIALS + " names: " + e, e);
        }
    }

    String secret() throws IOException {
        Matcher line = SECRET.matcher(text);
        if (!line.find()) {
            throw lacks("its \"secret:\" line");
        }
        return line.group(1);
    }

    /** Shows the client's certificate and trusts the store's own authority alone. */
    SSLContext tlsContext() throws IOException, GeneralSecurityException {
        KeyStore identity = emptyKeyStore();
        identity.setKeyEntry("client", privateKey(), NO_PASSWORD, new Certificate[] {certificate(0)});
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(identity, NO_PASSWORD);

        KeyStore authority = emptyKeyStore();
        authority.setCertificateEntry("authority", certificate(1));
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(authority);

        SSLContext context = SSLContext.getInstance("TLSv1.2");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static KeyStore emptyKeyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private PrivateKey privateKey() throws IOException {
        try {
            return KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(block("PRIVATE KEY", 0)));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw lacks("a valid private key");
        }
    }

    private Certificate certificate(int index) throws IOException {
        try {
            byte[] der = block("CERTIFICATE", index);
            return CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(der));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw lacks("a valid certificate");
        }
    }

    private byte[] block(String label, int index) throws IOException {
        Matcher block = Pattern.compile("-----BEGIN " + label + "-----([^-]*)-----END").matcher(text);
        for (int i = 0; i <= index; i++) {
            if (!block.find()) {
                throw lacks("a " + label + " block");
            }
        }
        return Base64.getMimeDecoder().decode(block.group(1));
    }

    private IOException lacks(String part) {
        return new IOException(path + " lacks " + part + "; make a new file with `bobbin credentials`");
    }
}
